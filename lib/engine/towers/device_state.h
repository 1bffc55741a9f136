#pragma once

#include <span>

#include "causalgan/engine/towers/objective.h"

namespace causalgan {

/// A device's weights, optimisers and data, which its towers share. Every device gets the same
/// summed gradient and takes the same step, unless a SharedUpdate divides it.
class DeviceState {
 public:
  /// If `is_home` is true, the device works on the objective's own state, which must lie on
  /// `device`. Otherwise it copies that state to `device`. If it `rounds`, it also keeps the
  /// weights in bfloat16.
  DeviceState(Objective& objective, c10::Device device, bool is_home, std::optional<bool> resident,
              bool rounds = false);
  DeviceState(DeviceState&&) = default;

  std::span<ParameterGroup> groups() const { return groups_; }
  const ReplicaState& state() const { return state_; }

  /// Whether the weights and the adaptive state equal the other's. The weights stay on the devices.
  bool agrees_with(const DeviceState& other) const;

  /// Returns a hash of the weights and the adaptive state, by which ranks can be compared.
  std::string hash() const;

 private:
  std::vector<ParameterGroup> copies_;
  std::span<ParameterGroup> groups_;
  ReplicaState state_;
};

}  // namespace causalgan
