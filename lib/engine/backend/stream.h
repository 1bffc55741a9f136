#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

namespace causalgan {

/// A queue of work on a device. A GPU runs the queued work while the host carries on. The CPU runs
/// all work immediately, so there every method is trivial.
class Stream {
 public:
  explicit Stream(c10::Device device);

  c10::Device device() const { return stream_.device(); }
  c10::Stream unwrap() const { return stream_; }

  /// While the result lives, this thread's tensor operations go into this stream.
  [[nodiscard]] c10::OptionalStreamGuard enter() const;
  /// Makes later work in this stream wait for the work that is queued in `other` now. The host does
  /// not wait.
  void follow(const Stream& other) const;
  /// Returns an event whose `query()` becomes true once the work that is queued now is done.
  c10::Event mark() const;
  /// Returns a copy of `host` in pinned memory, which the device can read while the host carries
  /// on. On the CPU, it returns `host` itself.
  at::Tensor pinned(const at::Tensor& host) const;

 private:
  c10::Stream stream_;
};

/// Makes a GPU this thread's current one. LibTorch switches back to the current GPU whenever it has
/// used an event, and that would open GPU 0, which may belong to another rank.
void make_current(c10::Device device);

/// Waits for what this thread has queued on `device` outside any Stream.
void finish_default_stream(c10::Device device);

}  // namespace causalgan
