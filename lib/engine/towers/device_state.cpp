#include "causalgan/engine/towers/device_state.h"

#include <algorithm>

#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/engine/backend/gpu.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

bool has_room(c10::Device device, const at::Tensor& data) {
  // The CPU needs no copy. The data is memory-mapped, and the prefetcher takes the page faults.
  if (device.is_cpu()) return false;
  // The data may take a third of the free memory. The rest is for activations, and for whoever else
  // uses the GPU.
  const bool fits = static_cast<std::int64_t>(data.nbytes()) <= gpu::free_bytes(device) / 3;
  log_info("{}: the images ({:.0f} MB) {}", device.str(), static_cast<double>(data.nbytes()) / 1e6,
           fits ? "stay on the device" : "do not fit, and are copied a batch at a time");
  return fits;
}

}  // namespace

DeviceState::DeviceState(Objective& objective, c10::Device device, bool is_home,
                         std::optional<bool> resident, bool rounds) {
  if (!is_home) {
    for (const ParameterGroup& group : objective.groups) copies_.push_back(group.copy_to(device));
  }
  groups_ = is_home ? objective.groups : copies_;
  for (ParameterGroup& group : groups_) {
    state_.weights.push_back(group.weights);
    group.rounded = rounds ? group.weights.to(at::kBFloat16) : at::Tensor();
    if (rounds) state_.rounded.push_back(group.rounded);
  }
  state_.adaptive_state =
      is_home ? objective.adaptive_state : copy_of(objective.adaptive_state, device);

  const at::Tensor data = objective.bulk_data();
  if (data.defined() && (resident ? *resident : has_room(device, data))) {
    state_.resident = data.to(device);
  }
}

bool DeviceState::agrees_with(const DeviceState& other) const {
  const auto equal = [](const at::Tensor& ours, const at::Tensor& theirs) {
    return ours.equal(theirs.to(ours.device()));
  };
  return std::ranges::equal(state_.weights, other.state_.weights, equal) &&
         values_of(state_.adaptive_state) == values_of(other.state_.adaptive_state);
}

std::string DeviceState::hash() const {
  std::string hashes;
  const auto add = [&](const std::vector<float>& values) {
    hashes += hash_hex(as_chars(std::span(values)));
  };
  for (const at::Tensor& weights : state_.weights) add(values_of(weights));
  add(values_of(state_.adaptive_state));
  return hash_hex(hashes);
}

}  // namespace causalgan
