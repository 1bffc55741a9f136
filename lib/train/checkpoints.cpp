#include "train/checkpoints.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"
#include "nn/safetensors.h"
#include "nn/tensors.h"
#include "towers/objective.h"

namespace causalgan {
namespace {

constexpr int kCheckpointFormat = 1;
constexpr std::size_t kCheckpointsKept = 3;

/// Calls visit(name prefix, flat tensor) for each of a group's buffers.
template <typename Visit>
void for_each_buffer(const ParameterGroup& group, const Visit& visit) {
  visit(group.name + "/weights/", group.weights);
  visit(group.name + "/first_moment/", group.first_moment);
  visit(group.name + "/second_moment/", group.second_moment);
  if (group.average.defined()) visit(group.name + "/average/", group.average);
}

/// All but the groups' buffers, as JSON.
std::string state_text(const Objective& objective, const Position& position) {
  nlohmann::json state = {{"step", position.step},
                          {"rows_seen", position.rows_seen},
                          {"seconds", position.seconds},
                          {"converged", position.converged},
                          {"steering", values_of(objective.steering)}};
  for (const ParameterGroup& group : objective.groups) state["updates"][group.name] = group.updates;
  return state.dump();
}

Position position_of(const nlohmann::json& state) {
  return {state.at("step"), state.at("rows_seen"), state.at("seconds"),
          state.value("converged", false)};
}

Position apply_state(const std::string& text, Objective& objective) {
  const auto state = nlohmann::json::parse(text);
  for (ParameterGroup& group : objective.groups) group.updates = state.at("updates").at(group.name);
  if (objective.steering.defined()) {
    std::vector<float> steering(objective.steering.numel());
    for (std::size_t i = 0; i < steering.size(); ++i) steering[i] = state.at("steering").at(i);
    objective.steering.copy_(to_tensor(steering, objective.steering.sizes(), at::kCPU));
  }
  return position_of(state);
}

}  // namespace

Checkpoints::Checkpoints(fs::path folder, std::string stage)
    : folder_(std::move(folder)), stage_(std::move(stage)) {}

std::map<std::int64_t, fs::path> Checkpoints::by_step() const {
  std::map<std::int64_t, fs::path> found;
  if (!fs::exists(folder_)) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const fs::path& path = entry.path();
    const std::string stem = path.stem().string();
    if (path.extension() != ".safetensors" || !stem.starts_with(stage_ + "-")) continue;
    if (const auto step = parse_number(stem.substr(stage_.size() + 1))) {
      found[static_cast<std::int64_t>(*step)] = path;
    }
  }
  return found;
}

std::int64_t Checkpoints::newest_step() const {
  const auto found = by_step();
  return found.empty() ? 0 : found.rbegin()->first;
}

Position Checkpoints::newest_position() const {
  const auto found = by_step();
  if (found.empty()) return {};
  return position_of(
      nlohmann::json::parse(TensorFile::load(found.rbegin()->second).metadata["state"]));
}

void Checkpoints::save(const Objective& objective, const Position& position) const {
  TensorFile file;
  for (const ParameterGroup& group : objective.groups) {
    for_each_buffer(group, [&](const std::string& prefix, const at::Tensor& flat) {
      file.put(prefix, group.layout, flat);
    });
  }
  file.metadata = {{"format_version", std::to_string(kCheckpointFormat)},
                   {"state", state_text(objective, position)}};
  make_folder(folder_);
  file.save(folder_ / fmt::format("{}-{:08}.safetensors", stage_, position.step));

  for (auto found = by_step(); found.size() > kCheckpointsKept; found.erase(found.begin())) {
    fs::remove(found.begin()->second);
  }
}

/// Loads its buffers, and returns its state.
std::string Checkpoints::load_newest(Objective& objective) const {
  const auto found = by_step();
  if (found.empty()) return state_text(objective, {});
  TensorFile file = TensorFile::load(found.rbegin()->second);
  if (const std::string& format = file.metadata["format_version"];
      parse_number(format) != kCheckpointFormat) {
    throw InputError(R"({} has checkpoint format "{}", but this program reads {})", file.source,
                     format, kCheckpointFormat);
  }
  for (const ParameterGroup& group : objective.groups) {
    for_each_buffer(group, [&](const std::string& prefix, const at::Tensor& flat) {
      flat.copy_(file.get(prefix, group.layout));
    });
  }
  try {
    return state_text(objective, apply_state(file.metadata["state"], objective));
  } catch (const nlohmann::json::exception& error) {
    throw InputError("{} is damaged: {}", file.source, error.what());
  }
}

Position Checkpoints::restore(Objective& objective, const Ranks& ranks) const {
  const std::string state = ranks.broadcast(ranks.leads() ? load_newest(objective) : "");
  for (const ParameterGroup& group : objective.groups) {
    for_each_buffer(group, [&](const std::string& /*prefix*/, const at::Tensor& flat) {
      const at::Tensor host = flat.cpu();
      ranks.broadcast(floats_of(host));
      if (!ranks.leads()) flat.copy_(host);
    });
  }
  return apply_state(state, objective);
}

}  // namespace causalgan
