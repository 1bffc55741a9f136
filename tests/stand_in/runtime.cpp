// The stand-in's memory, streams and events.

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>

#include <cstring>
#include <map>
#include <mutex>

#include "stand_in/stand_in.h"

namespace causalgan::stand_in {
namespace {

thread_local c10::DeviceIndex current_index = 0;
thread_local std::array<c10::StreamId, kDevices> current_streams = {};

std::shared_ptr<void> new_memory(std::size_t bytes) {
  std::shared_ptr<void> memory(c10::alloc_cpu(bytes), c10::free_cpu);
  // These bits are NaN in every type, so that reading what was never written shows.
  if (bytes > 0) std::memset(memory.get(), 0xFF, bytes);
  return memory;
}

class DeviceAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    const std::shared_ptr<void> memory = new_memory(bytes);
    return memory_on(current_device(), memory.get(), memory);
  }
  void copy_data(void* to, const void* from, std::size_t count) const override {
    default_copy_data(to, from, count);
  }
};

struct PinnedRanges {
  std::mutex mutex;
  std::map<const char*, std::size_t, std::greater<>> sizes;
};

PinnedRanges& pinned_ranges() {
  static auto& ranges = *new PinnedRanges;  // Tensors may outlive every static variable.
  return ranges;
}

class PinnedAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(std::size_t bytes) override {
    counts().is_open.at(current_index) = true;
    void* data = c10::alloc_cpu(bytes);
    const std::scoped_lock lock(pinned_ranges().mutex);
    pinned_ranges().sizes[static_cast<char*>(data)] = bytes;
    return {data, data, release, c10::kCPU};
  }
  void copy_data(void* to, const void* from, std::size_t count) const override {
    default_copy_data(to, from, count);
  }

 private:
  static void release(void* data) {
    const std::scoped_lock lock(pinned_ranges().mutex);
    pinned_ranges().sizes.erase(static_cast<char*>(data));
    c10::free_cpu(data);
  }
};

class Guard final : public c10::impl::DeviceGuardImplInterface {
 public:
  c10::DeviceType type() const override { return c10::kPrivateUse1; }
  c10::DeviceIndex deviceCount() const noexcept override { return kDevices; }
  c10::Device getDevice() const override { return current_device(); }
  void setDevice(c10::Device device) const override {
    counts().is_open.at(current_index = device.index()) = true;
  }
  void uncheckedSetDevice(c10::Device device) const noexcept override {
    current_index = device.index();
  }
  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device before = current_device();
    setDevice(device);
    return before;
  }

  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::UNSAFE, device, current_streams.at(device.index()));
  }
  c10::Stream getDefaultStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, device);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool /*is_urgent*/) const override {
    static std::atomic<c10::StreamId> last = 0;
    return c10::Stream(c10::Stream::UNSAFE, device, ++last);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    const c10::Stream before = getStream(stream.device());
    current_streams.at(stream.device_index()) = stream.id();
    return before;
  }
  void synchronizeStream(const c10::Stream& /*stream*/) const override {
    note_host_wait("waiting for a stream");
  }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex /*index*/,
              c10::EventFlag /*flag*/) const override {
    setDevice(exchangeDevice(stream.device()));
    *event = &counts();
  }
  void block(void* /*event*/, const c10::Stream& stream) const override {
    setDevice(exchangeDevice(stream.device()));
  }
  bool queryEvent(void* /*event*/) const override { return true; }
  void synchronizeEvent(void* /*event*/) const override { note_host_wait("waiting for an event"); }
};

class Hooks final : public at::PrivateUse1HooksInterface {
 public:
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex index) const override {
    return counts().is_open.at(index);
  }
  bool isPinnedPtr(const void* data) const override { return is_pinned(data); }
  c10::Allocator* getPinnedMemoryAllocator() const override {
    static auto* pinned = new PinnedAllocator;
    return pinned;
  }
};

const bool kIsRegistered = [] {
  c10::register_privateuse1_backend("standin");
  c10::SetAllocator(c10::kPrivateUse1, &allocator());
  c10::impl::registerDeviceGuard(c10::kPrivateUse1, new Guard);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  return true;
}();

}  // namespace

Counts& counts() {
  static Counts all;
  return all;
}

Recording*& open_recording() {
  thread_local Recording* recording = nullptr;
  return recording;
}

void note_launches(std::int64_t count, std::function<void()> repeat) {
  if (open_recording() == nullptr) {
    counts().launches += count;
    counts().host_launches += count;
    return;
  }
  open_recording()->launches += count;
  open_recording()->steps.push_back(std::move(repeat));
}

void note_host_wait(std::string_view cause) {
  TORCH_CHECK(open_recording() == nullptr, cause, " makes the host wait during a recording");
  ++counts().host_waits;
}

c10::Device current_device() {
  return {c10::kPrivateUse1, current_index};
}

c10::Allocator& allocator() {
  static auto& own = *new DeviceAllocator;
  return own;
}

bool is_pinned(const void* data) {
  const auto* byte = static_cast<const char*>(data);
  const std::scoped_lock lock(pinned_ranges().mutex);
  const auto below = pinned_ranges().sizes.lower_bound(byte);
  return below != pinned_ranges().sizes.end() && byte < below->first + below->second;
}

c10::DataPtr memory_on(c10::Device device, void* data, std::shared_ptr<void> owner) {
  if (device.is_privateuseone()) counts().is_open.at(device.index()) = true;
  if (open_recording() != nullptr) open_recording()->memory.push_back(owner);
  return {data, new std::shared_ptr<void>(std::move(owner)),
          [](void* kept) { delete static_cast<std::shared_ptr<void>*>(kept); }, device};
}

}  // namespace causalgan::stand_in
