#pragma once

#include <functional>
#include <string>

#include "device/reducer.h"

namespace causalgan {

using Work = std::function<void()>;

/// Notes the tensor operations of some work without running them, and returns a way to run them.
/// Whatever else the work read, it read once and for all. Throws if it cannot be noted.
using Recorder = std::function<Work(const Work&)>;

// All that needs CUDA's or NCCL's own headers. The build takes either gpu_cuda.cpp and
// gpu_nccl.cpp, or gpu_absent.cpp.
namespace gpu {

struct Description {
  std::string name;
  std::string uuid;
  int major = 0;  ///< of the compute capability
  int minor = 0;
  std::int64_t bytes = 0;
};

bool is_built();
/// 0 also where there is no driver, or too old a one.
int count();
/// Why `count` is 0.
std::string why_none();
/// Names and versions of the CUDA libraries.
std::vector<std::pair<std::string, std::string>> versions();

Description describe(c10::Device device);
std::int64_t free_bytes(c10::Device device);

/// Records CUDA graphs on the current stream. They share their memory, so they must not run at the
/// same time or leave results in tensors of their own. Only one thread may record at a time, and
/// it must have run the same work before, so that the libraries have set themselves up.
Recorder make_graph_recorder();

/// The summands of all ranks must lie on distinct GPUs. Collective.
std::unique_ptr<Reducer> make_nccl_reducer(const std::vector<Summand>& summands,
                                           const Ranks& ranks);

}  // namespace gpu
}  // namespace causalgan
