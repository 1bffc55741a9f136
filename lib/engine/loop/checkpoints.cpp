#include "causalgan/engine/loop/checkpoints.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <ranges>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/privacy/receipt.h"

namespace causalgan {
namespace {

constexpr int kCheckpointFormat = 1;
constexpr std::size_t kCheckpointsKept = 3;

/// Calls visit(name prefix, layout, flat tensor) for each buffer of each group.
template <typename Visit>
void for_each_buffer(const Objective& objective, const Visit& visit) {
  for (const ParameterGroup& group : objective.groups) {
    visit(group.name + "/weights/", group.layout, group.weights);
    visit(group.name + "/first_moment/", group.layout, group.first_moment);
    visit(group.name + "/second_moment/", group.layout, group.second_moment);
    if (group.ema.defined()) visit(group.name + "/average/", group.layout, group.ema);
    if (const std::optional<Eigenbases>& soap = group.eigenbases) {
      visit(group.name + "/covariance/", soap->layout, soap->covariances);
      visit(group.name + "/basis/", soap->layout, soap->bases);
    }
  }
}

/// Formats as JSON everything that a checkpoint holds apart from the parameter groups' buffers.
std::string state_text(const Objective& objective, const Position& position) {
  nlohmann::json state = {{"step", position.step},
                          {"rows_seen", position.rows_seen},
                          {"seconds", position.seconds},
                          {"converged", position.converged},
                          {"steering", values_of(objective.adaptive_state)}};
  for (const ParameterGroup& group : objective.groups) state["updates"][group.name] = group.updates;
  return state.dump();
}

/// The error for a checkpoint in a newer format. It has its own type so that it is not mistaken for
/// damage, which would make an old program discard a newer one's work.
class NewerFormat : public InputError {
 public:
  using InputError::InputError;
};

TensorFile load_checkpoint(const fs::path& path) {
  TensorFile file = TensorFile::load(path);
  const std::optional<double> format = parse_number(file.metadata["format_version"]);
  if (format > kCheckpointFormat) {
    throw NewerFormat(
        "{} has checkpoint format {}, but this program reads {}. Use a newer causalgan.",
        file.source, format.value_or(0), kCheckpointFormat);
  }
  if (!format) throw InputError("{} is damaged: it does not state its format", file.source);
  file.verify();
  return file;
}

Position position_of(const nlohmann::json& state) {
  return {state.at("step"), state.at("rows_seen"), state.at("seconds"),
          state.value("converged", false)};
}

Position apply_state(const std::string& text, Objective& objective) {
  const auto state = nlohmann::json::parse(text);
  for (ParameterGroup& group : objective.groups) group.updates = state.at("updates").at(group.name);
  if (objective.adaptive_state.defined()) {
    std::vector<float> adaptive_state(objective.adaptive_state.numel());
    for (std::size_t i = 0; i < adaptive_state.size(); ++i)
      adaptive_state[i] = state.at("steering").at(i);
    objective.adaptive_state.copy_(
        to_tensor(adaptive_state, objective.adaptive_state.sizes(), at::kCPU));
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

std::optional<TensorFile> Checkpoints::newest_whole() const {
  const auto found = by_step();
  for (const auto& [step, path] : std::views::reverse(found)) {
    try {
      return load_checkpoint(path);
    } catch (const NewerFormat&) {
      throw;
    } catch (const InputError& error) {
      if (step == found.begin()->first)
        throw InputError(
            "{}, and there is none before it. To train the {} stage afresh, delete its "
            "checkpoints.",
            error.what(), stage_);
      log_warning("{}. Taking the checkpoint before it.", error.what());
    }
  }
  return std::nullopt;
}

Position Checkpoints::newest_position() const {
  const std::optional<TensorFile> file = newest_whole();
  return file ? position_of(nlohmann::json::parse(file->metadata.at("state"))) : Position();
}

TensorFile Checkpoints::load(std::int64_t step) const {
  const auto found = by_step();
  if (found.contains(step)) return load_checkpoint(found.at(step));
  throw InputError("--checkpoint {}: the {} stage has {}{}", step, stage_,
                   found.empty() ? "no checkpoint" : "checkpoints at steps ",
                   fmt::join(std::views::keys(found), ", "));
}

at::Tensor Checkpoints::sampling_weights(std::int64_t step, const std::string& group,
                                         const ParameterLayout& layout) const {
  const TensorFile file = load(step);
  const std::string ema = group + "/average/";
  const bool has_ema = file.tensors.contains(ema + layout.parameters().front().name);
  return file.get(has_ema ? ema : group + "/weights/", layout);
}

bool Checkpoints::has_group(std::int64_t step, const std::string& group) const {
  const auto state = nlohmann::json::parse(load(step).metadata.at("state"));
  return state.contains("updates") && state["updates"].contains(group);
}

void Checkpoints::restore_state(std::int64_t step, Objective& objective) const {
  apply_state(load(step).metadata.at("state"), objective);
}

void Checkpoints::go_back_to(std::int64_t step) const {
  load(step);
  set_aside_after(step);
}

// The newest checkpoint is moved last, so after a crash part of the way through, a resume still
// finds the same newest checkpoint.
void Checkpoints::set_aside_after(std::int64_t step) const {
  fs::path place;
  for (int number = 1; place.empty() || fs::exists(place); ++number)
    place = folder_ / fmt::format("set-aside-{}", number);
  for (const auto& [later, path] : by_step()) {
    if (later <= step) continue;
    make_folder(place);
    fs::rename(path, place / path.filename());
    log_info("moved {} into {}", path.filename().string(), place.string());
  }
}

std::vector<std::int64_t> steps_to_thin(const std::vector<std::int64_t>& steps) {
  std::vector<std::int64_t> dropped;
  std::int64_t kept = 0;
  for (std::size_t i = 0; i + kCheckpointsKept < steps.size(); ++i) {
    if (steps[i + 1] - kept <= steps.back() - steps[i + 1]) {
      dropped.push_back(steps[i]);
    } else {
      kept = steps[i];
    }
  }
  return dropped;
}

void Checkpoints::save(const Objective& objective, const Position& position, std::int64_t kept_step,
                       const std::string& receipt) const {
  start_saving(objective, position, kept_step, receipt).get();
}

std::future<void> Checkpoints::start_saving(const Objective& objective, const Position& position,
                                            std::int64_t kept_step,
                                            const std::string& receipt) const {
  TensorFile file;
  for_each_buffer(objective, [&](const std::string& prefix, const ParameterLayout& layout,
                                 const at::Tensor& flat) {
    file.put(prefix, layout, copy_of(flat, at::kCPU));
  });
  file.metadata = {{"format_version", std::to_string(kCheckpointFormat)},
                   {"state", state_text(objective, position)}};
  if (!receipt.empty()) file.metadata[kReceiptKey] = receipt;
  auto write = [this, kept_step, saved_step = position.step](const TensorFile& copy) {
    make_folder(folder_);
    copy.save(folder_ / fmt::format("{}-{:08}.safetensors", stage_, saved_step));
    const auto found = by_step();
    const auto steps = std::views::keys(found);
    for (const std::int64_t step : steps_to_thin({steps.begin(), steps.end()})) {
      if (step != kept_step) fs::remove(found.at(step));
    }
  };
  return std::async(std::launch::async, write, std::move(file));
}

/// Loads the newest undamaged checkpoint into `objective`, and returns its state as JSON.
std::string Checkpoints::load_newest(Objective& objective) const {
  const std::optional<TensorFile> file = newest_whole();
  if (!file) return state_text(objective, {});
  for_each_buffer(objective,
                  [&](const std::string& prefix, const ParameterLayout& layout,
                      const at::Tensor& flat) { flat.copy_(file->get(prefix, layout)); });
  const Position position = apply_state(file->metadata.at("state"), objective);
  set_aside_after(position.step);  // any later checkpoints are damaged
  return state_text(objective, position);
}

Position Checkpoints::restore(Objective& objective, const Ranks& ranks) const {
  const std::string state = ranks.broadcast(ranks.leads() ? load_newest(objective) : "");
  for_each_buffer(objective, [&](const std::string& /*prefix*/, const ParameterLayout& /*layout*/,
                                 const at::Tensor& flat) {
    const at::Tensor host = flat.cpu();
    ranks.broadcast({Owned{floats_of(host), /*owner=*/0}});
    if (!ranks.leads()) flat.copy_(host);
  });
  return apply_state(state, objective);
}

}  // namespace causalgan
