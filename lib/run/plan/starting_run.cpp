#include "causalgan/run/plan/starting_run.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/image_objective.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/store/record.h"

namespace causalgan {
namespace {

/// Pairs each of our label features with the one of theirs that means the same, if there is one.
std::vector<std::pair<int, int>> match_features(const Schema& ours, const Schema& theirs) {
  const std::vector<int> our_offsets = feature_offsets(ours);
  const std::vector<int> their_offsets = feature_offsets(theirs);
  std::vector<std::pair<int, int>> pairs;
  for (std::size_t n = 0; n < ours.size(); ++n) {
    const Variable& node = ours[n];
    const auto twin = std::ranges::find(theirs, node.name, &Variable::name);
    if (twin == theirs.end() || twin->kind != node.kind) continue;
    const int first = their_offsets[twin - theirs.begin()];
    if (node.kind != NodeKind::categorical) {
      // A binary node's one feature stands for its second level.
      if (!node.is_discrete() || node.levels[1] != twin->levels[0])
        pairs.emplace_back(our_offsets[n], first);
      continue;
    }
    for (int feature = our_offsets[n]; const std::string& level : node.levels) {
      if (const auto same = std::ranges::find(twin->levels, level); same != twin->levels.end())
        pairs.emplace_back(feature, first + static_cast<int>(same - twin->levels.begin()));
      ++feature;
    }
  }
  return pairs;
}

void copy_shared_part(at::Tensor to, at::Tensor from) {
  for (std::int64_t d = 0; d < to.dim(); ++d) {
    const std::int64_t shared = std::min(from.size(d), to.size(d));
    from = from.narrow(d, 0, shared);
    to = to.narrow(d, 0, shared);
  }
  to.copy_(from);
}

}  // namespace

void match_starting_run(RunOptions& options, const Ranks& ranks) {
  const RunFolder run{options.init_run};
  RunOptions theirs = read_record(run, ranks).options;
  if (!theirs.images || ranks.any(ranks.leads() && !fs::exists(run.generator())))
    throw InputError("--init {}: that run has no image networks yet", options.init_run);
  if (options.gan.image_size == 0) {
    options.gan.image_size = theirs.gan.image_size;
    options.gan.image_height = theirs.gan.image_height;
  }
  RunOptions ours = options;
  for (GanOptions* gan : {&ours.gan, &theirs.gan}) gan->discriminator_width = gan->encoder_width();
  const OptionList wanted = declare_run_options(theirs);
  const OptionList given = declare_run_options(ours);
  constexpr std::array kShapingFlags = {"preset", "model",     "width", "discriminator-width",
                                        "blocks", "noise-size"};
  std::vector<std::string> needed;
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (std::ranges::count(kShapingFlags, given[i].flag) > 0 && given[i].get() != wanted[i].get() &&
        std::ranges::all_of(wanted[i].only_for, &Condition::holds))
      needed.push_back(given[i].name() + ' ' + to_text(wanted[i].get()));
  }
  if (needed.empty()) return;
  throw InputError("--init {}: its networks have another shape. To start from them, pass {}",
                   options.init_run, fmt::join(needed, " "));
}

void start_from_run(ImageObjective& objective, const RunFolder& run) {
  const Checkpoints checkpoints = run.checkpoints(kImageStage);
  const std::int64_t step = checkpoints.newest_position().step;
  const TensorFile file = step > 0 ? checkpoints.load(step) : TensorFile::load(run.generator());
  file.verify();
  if (step == 0) {
    log_warning("{} has no checkpoints, so only the generator starts from it", run.path.string());
  }
  const Schema& ours = objective.data.labels.schema;
  const Schema theirs = read_record(run).schema;
  const int our_count = feature_offsets(ours).back();
  const int their_count = feature_offsets(theirs).back();
  const std::vector<std::pair<int, int>> pairs = match_features(ours, theirs);
  // The dimension that one more feature would lengthen is the one that ends with the labels.
  const std::vector<Network> wider = make_image_networks(objective.options, our_count + 1);
  for (std::size_t g = 0; g < objective.groups.size(); ++g) {
    const ParameterGroup& group = objective.groups[g];
    if (step == 0 && group.name != "generator") continue;
    const std::string prefix = step > 0 ? group.name + "/weights/" : "";
    for (std::size_t p = 0; p < group.layout.parameters().size(); ++p) {
      const Parameter& parameter = group.layout.parameters()[p];
      const auto found = file.tensors.find(prefix + parameter.name);
      if (found == file.tensors.end() || found->second.dim() != std::ssize(parameter.shape))
        continue;
      const at::Tensor& from = found->second;
      const at::Tensor to = view_of(group.weights, parameter);
      const std::int64_t d =
          std::ranges::mismatch(parameter.shape, wider[g].layout().parameters()[p].shape).in1 -
          parameter.shape.begin();
      if (d == to.dim()) {
        copy_shared_part(to, from);
        continue;
      }
      copy_shared_part(to.slice(d, 0, -our_count), from.slice(d, 0, -their_count));
      for (const auto& [own, other] : pairs)
        copy_shared_part(to.select(d, own - our_count), from.select(d, other - their_count));
    }
    if (group.ema.defined()) group.ema.copy_(group.weights);
  }
}

}  // namespace causalgan
