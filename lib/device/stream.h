#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>

namespace causalgan {

/// A queue of work on a device. A GPU works it off while the host goes on. The CPU does all work at
/// once, so there every method is trivial.
class Stream {
 public:
  explicit Stream(c10::Device device);

  c10::Device device() const { return stream_.device(); }
  c10::Stream unwrap() const { return stream_; }

  /// While the result lives, this thread's tensor operations go into this stream.
  [[nodiscard]] c10::OptionalStreamGuard enter() const;
  /// Makes later work in this stream wait for what `other` holds now. The host does not wait.
  void follow(const Stream& other) const;
  /// An event whose `query()` is true once what the stream holds now is done.
  c10::Event mark() const;
  /// `host` in memory that the device can copy from while the host goes on.
  at::Tensor pinned(const at::Tensor& host) const;

 private:
  c10::Stream stream_;
};

/// Waits for what this thread has queued on `device` outside any Stream.
void finish_default_stream(c10::Device device);

}  // namespace causalgan
