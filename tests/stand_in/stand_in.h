#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <vector>

// Two make-believe GPUs, which let the code for GPUs run without one. They are LibTorch devices of
// the type PrivateUse1 whose memory is the CPU's, and a program that links them gets them in place
// of CUDA (see engine/backend/gpu.h). They behave as CUDA does in these ways:
//  - an operation refuses tensors of different devices;
//  - reading a result, or copying from memory that is not pinned, counts as a wait of the host;
//  - a recording repeats its operations on the same memory, and refuses a wait;
//  - an event switches devices as LibTorch's do, which opens the thread's current one.
// Work is done at once, so they cannot show a missing order between streams.
//
// CAUSALGAN_STAND_IN_GPUS may list the GPUs that are visible, as CUDA_VISIBLE_DEVICES does. If
// CAUSALGAN_STAND_IN_LOG names a file, a line of JSON with the counts is added to it at the end.
namespace causalgan::stand_in {

inline constexpr int kDevices = 2;

struct Counts {
  /// The kernels that a GPU would start: one for each operation that computes or copies, but for a
  /// convolution one for each result and one for its bias. It includes those that are replayed.
  std::atomic<std::int64_t> launches = 0;
  /// What the host itself starts: the kernels outside recordings, and one for each replay.
  std::atomic<std::int64_t> host_launches = 0;
  std::atomic<std::int64_t> fused_launches = 0;
  std::atomic<std::int64_t> host_waits = 0;
  /// The largest buffer that CUDA's cdist would have needed for its backward pass.
  std::atomic<std::int64_t> cdist_bytes = 0;
  std::array<std::atomic<bool>, kDevices> is_open = {};
};
Counts& counts();

// The rest joins the stand-in's own files.

/// Operations to replay, and the memory that they use.
struct Recording {
  std::vector<std::function<void()>> steps;
  std::vector<std::shared_ptr<void>> memory;
  std::int64_t launches = 0;
};
/// This thread's recording, or null.
Recording*& open_recording();

/// Counts kernels that have just run, and adds the work that would repeat them to any recording.
void note_launches(std::int64_t count, std::function<void()> repeat);
/// Throws during a recording.
void note_host_wait(std::string_view cause);

c10::Device current_device();
c10::Allocator& allocator();
bool is_pinned(const void* data);
/// Hands out memory on `device` that `owner` keeps alive.
c10::DataPtr memory_on(c10::Device device, void* data, std::shared_ptr<void> owner);

/// A tensor on the CPU that shares the memory of a stand-in's.
at::Tensor host_view(const at::Tensor& tensor);

}  // namespace causalgan::stand_in
