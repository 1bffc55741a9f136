// The two CUDA kernels, which run any body of a map or of a reduction. Both add in a fixed order,
// and use no atomics, so their results can be repeated bit for bit.

#include <cuda_runtime.h>

#include "causalgan/engine/backend/cuda/any_body.h"

namespace causalgan::kernels {
namespace {

constexpr Index kMapThreads = 256;
constexpr Index kReductionThreads = 512;

template <typename Body>
__global__ void map_kernel(const __grid_constant__ Body body) {
  const Index i = blockIdx.x * kMapThreads + threadIdx.x;
  if (i < body.count) body(i);
}

/// A block takes `kLanes` neighbouring groups, and shares each one's items among its threads.
template <typename Body, Index kLanes>
__global__ void __launch_bounds__(kReductionThreads)
    reduction_kernel(const __grid_constant__ Body body) {
  using Sums = decltype(body.term(0, 0));
  __shared__ Sums totals[kReductionThreads];
  const Index lane = threadIdx.x % kLanes;
  const Index group = blockIdx.x * kLanes + lane;
  const Index first = threadIdx.x / kLanes;
  const Index end = group < body.groups ? body.items : 0;
  constexpr Index kStride = kReductionThreads / kLanes;

  Sums total{};
  for (Index i = first; i < end; i += kStride) total += body.term(group, i);
  totals[threadIdx.x] = total;
  __syncthreads();
  for (Index half = kReductionThreads / 2; half >= kLanes; half /= 2) {
    if (threadIdx.x < half) totals[threadIdx.x] += totals[threadIdx.x + half];
    __syncthreads();
  }
  if (first == 0 && group < body.groups) body.finish(group, totals[lane]);
  if constexpr (Applies<Body>) {
    for (Index i = first; i < end; i += kStride) body.apply(group, i, totals[lane]);
  }
}

template <typename Body>
void start(const Body& body, cudaStream_t stream) {
  if constexpr (Reduction<Body>) {
    // A block takes 16 neighbouring channels, so that it reads whole sectors of memory.
    constexpr bool kHasQuads = std::is_same_v<decltype(body.term(0, 0)), QuadTotal>;
    constexpr Index kLanes = !Body::kGroupsAreAdjacent ? 1 : kHasQuads ? 4 : 16;
    const Index blocks = (body.groups + kLanes - 1) / kLanes;
    if (blocks > 0) reduction_kernel<Body, kLanes><<<blocks, kReductionThreads, 0, stream>>>(body);
  } else {
    const Index blocks = (body.count + kMapThreads - 1) / kMapThreads;
    if (blocks > 0) map_kernel<Body><<<blocks, kMapThreads, 0, stream>>>(body);
  }
}

}  // namespace

void run_in_cuda_stream(const AnyBody& body, void* stream) {
  std::visit([&](const auto& own) { start(own, static_cast<cudaStream_t>(stream)); }, body);
}

}  // namespace causalgan::kernels
