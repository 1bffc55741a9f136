#include "causalgan/engine/backend/stream.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <cstring>

namespace causalgan {

Stream::Stream(c10::Device device)
    : stream_(device.is_cpu()
                  ? c10::Stream(c10::Stream::DEFAULT, device)
                  : c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device)) {}

c10::OptionalStreamGuard Stream::enter() const {
  return c10::OptionalStreamGuard(device().is_cpu() ? std::nullopt : std::optional(stream_));
}

void Stream::follow(const Stream& other) const {
  if (!device().is_cpu()) other.mark().block(stream_);
}

c10::Event Stream::mark() const {
  c10::Event event(device().type());
  if (!device().is_cpu()) event.record(stream_);
  return event;
}

at::Tensor Stream::pinned(const at::Tensor& host) const {
  if (device().is_cpu() || host.numel() == 0) return host;
  // Without the guard, a new thread would open GPU 0, which may belong to another rank.
  const auto guard = enter();
  const at::Tensor copy = at::empty(host.sizes(), host.options().pinned_memory(true));
  // LibTorch's own copy would start a pool of threads for each thread that prefetches.
  std::memcpy(copy.data_ptr(), host.contiguous().data_ptr(), host.nbytes());
  return copy;
}

void make_current(c10::Device device) {
  if (!device.is_cpu()) c10::impl::VirtualGuardImpl(device.type()).setDevice(device);
}

void finish_default_stream(c10::Device device) {
  if (device.is_cpu()) return;
  c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
}

}  // namespace causalgan
