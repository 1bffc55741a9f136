#pragma once

#include <functional>
#include <string>

#include "causalgan/engine/backend/reducer.h"

namespace causalgan {

using Work = std::function<void()>;

/// Records the tensor operations of some work without running them, and returns a function that
/// replays them. Anything but tensors that the work reads is fixed at the time of recording. Throws
/// if the work cannot be recorded.
using Recorder = std::function<Work(const Work&)>;

// This namespace declares everything that needs CUDA's or NCCL's own headers. The build implements
// it either with gpu_cuda.cpp and gpu_nccl.cpp, or with gpu_absent.cpp. A program that defines
// all of it itself, as the tests' stand-in does, gets neither.
namespace gpu {

struct Description {
  std::string name;
  std::string uuid;
  /// The compute capability is major.minor.
  int major = 0;
  int minor = 0;
  std::int64_t bytes = 0;
};

bool is_built();
/// Returns the GPU with this number. Its type is CUDA, unless a test has put a stand-in there.
c10::Device device(int index);
/// Returns the number of GPUs, which is 0 if the driver is missing or too old.
int count();
/// Explains to the user why `count()` is 0.
std::string why_none();
/// Names and versions of the CUDA libraries.
std::vector<std::pair<std::string, std::string>> versions();

Description describe(c10::Device device);
std::int64_t free_bytes(c10::Device device);

/// Makes a Recorder that captures CUDA graphs on the current stream. Its graphs share a memory
/// pool, so they must not run at the same time, or leave results in tensors that they allocate.
/// Only one thread may record at a time. That thread must have run the same work before, so that
/// the libraries have set themselves up.
Recorder make_graph_recorder();

/// Makes a Reducer that adds through NCCL. The summands of all ranks must lie on distinct GPUs, and
/// all ranks must call this together.
std::unique_ptr<Reducer> make_nccl_reducer(const std::vector<Summand>& summands,
                                           const Ranks& ranks);

}  // namespace gpu
}  // namespace causalgan
