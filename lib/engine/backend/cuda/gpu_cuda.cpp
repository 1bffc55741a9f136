#include <ATen/cuda/CUDAGraph.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/cuda/CUDAGuard.h>
#include <cuda_runtime_api.h>
#include <fmt/ranges.h>
#include <nccl.h>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/backend/gpu.h"

namespace causalgan::gpu {
namespace {

struct Census {
  int count = 0;
  cudaError_t status = cudaSuccess;
};

/// Counts the GPUs once, by asking CUDA directly. LibTorch's own count would print a warning where
/// the driver is too old.
const Census& census() {
  static const Census result = [] {
    Census found;
    found.status = cudaGetDeviceCount(&found.count);
    if (found.status != cudaSuccess) found.count = 0;
    (void)cudaGetLastError();
    return found;
  }();
  return result;
}

/// Returns the CUDA version that the driver supports, or 0 if there is no driver.
int driver_version() {
  int version = 0;
  (void)cudaDriverGetVersion(&version);
  return version;
}

std::string cuda_version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

/// Takes the stream and the allocator out of a capture that failed.
void abandon_capture(std::unique_ptr<at::cuda::CUDAGraph> graph, at::cuda::MempoolId_t pool) {
  const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  try {
    graph->capture_end();
  } catch (const c10::Error&) {
    // If CUDA itself refused the capture, capture_end throws before it has detached the allocator
    // from the graph's pool.
    try {
      c10::cuda::CUDACachingAllocator::endAllocateToPool(stream.device_index(), pool);
    } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): it had not begun, or has ended
    }
  }
  (void)cudaGetLastError();
  // The graph is leaked on purpose. LibTorch may still point to it, and the destructor of a
  // half-made graph can throw.
  [[maybe_unused]] const auto* kept = graph.release();
}

}  // namespace

bool is_built() {
  return true;
}

c10::Device device(int index) {
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

int count() {
  return census().count;
}

std::string why_none() {
  if (driver_version() == 0) return "no NVIDIA driver is installed";
  if (census().status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                       cuda_version_text(driver_version()), cuda_version_text(CUDART_VERSION));
  }
  return fmt::format("CUDA says: {}", cudaGetErrorString(census().status));
}

std::vector<std::pair<std::string, std::string>> versions() {
  int nccl = 0;
  (void)ncclGetVersion(&nccl);
  const auto three_parts = [](std::int64_t version) {
    return fmt::format("{}.{}.{}", version / 10'000, version / 100 % 100, version % 100);
  };
  const auto& hooks = at::detail::getCUDAHooks();
  return {{"CUDA", cuda_version_text(CUDART_VERSION)},
          {"CUDA driver", driver_version() == 0 ? "none" : cuda_version_text(driver_version())},
          {"cuDNN", hooks.compiledWithCuDNN() ? three_parts(hooks.versionCuDNN()) : "none"},
          {"NCCL", three_parts(nccl)}};
}

Description describe(c10::Device device) {
  cudaDeviceProp properties{};
  C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, device.index()));
  return {properties.name,
          fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(properties.uuid.bytes)), "")),
          properties.major, properties.minor, static_cast<std::int64_t>(properties.totalGlobalMem)};
}

std::int64_t free_bytes(c10::Device device) {
  const c10::cuda::CUDAGuard guard(device);
  std::size_t free = 0;
  std::size_t total = 0;
  C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return static_cast<std::int64_t>(free);
}

void launch(c10::Device device, const kernels::AnyBody& body) {
  const c10::cuda::CUDAGuard guard(device);
  kernels::run_in_cuda_stream(body, c10::cuda::getCurrentCUDAStream().stream());
  C10_CUDA_KERNEL_LAUNCH_CHECK();
}

Recorder make_graph_recorder() {
  return [pool = at::cuda::graph_pool_handle()](const Work& work) -> Work {
    // A capture cannot free memory, so what the eager steps have cached must go first.
    c10::cuda::CUDACachingAllocator::emptyCache();
    auto graph = std::make_unique<at::cuda::CUDAGraph>();
    try {
      // In the default mode, another thread that pins the next batch would spoil the capture.
      graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
      work();
      graph->capture_end();
    } catch (...) {
      abandon_capture(std::move(graph), pool);
      throw;
    }
    return [kept = std::shared_ptr(std::move(graph))] { kept->replay(); };
  };
}

}  // namespace causalgan::gpu
