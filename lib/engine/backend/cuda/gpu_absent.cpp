// Implements gpu.h for a build without CUDA.

#include <stdexcept>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/backend/gpu.h"

namespace causalgan::gpu {
namespace {

[[noreturn]] void no_gpu() {
  throw std::logic_error("this build has no CUDA");
}

}  // namespace

bool is_built() {
  return false;
}

c10::Device device(int index) {
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

int count() {
  return 0;
}

std::string why_none() {
  return "this build has no CUDA; CAUSALGAN_FLAVOR=cuda scripts/setup makes one that has";
}

std::vector<std::pair<std::string, std::string>> versions() {
  return {};
}

Description describe(c10::Device /*device*/) {
  no_gpu();
}

std::int64_t free_bytes(c10::Device /*device*/) {
  no_gpu();
}

void launch(c10::Device /*device*/, const kernels::AnyBody& /*body*/) {
  no_gpu();
}

Recorder make_graph_recorder() {
  no_gpu();
}

std::unique_ptr<Reducer> make_nccl_reducer(const std::vector<Summand>& /*summands*/,
                                           const Ranks& /*ranks*/) {
  no_gpu();
}

}  // namespace causalgan::gpu
