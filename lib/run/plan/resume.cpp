#include "run/plan/resume.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace causalgan {
namespace {

class Comparison {
 public:
  explicit Comparison(const RunFolder& folder) : folder_(folder) {}

  template <typename T>
  void same(std::string_view what, const T& saved, const T& now) const {
    if (saved != now) refuse(fmt::format("{} was {} and is now {}", what, saved, now));
  }

  [[noreturn]] void refuse(std::string_view difference) const {
    throw InputError("cannot resume {}: {}. Undo that, or start a new run with another --out.",
                     folder_.path.string(), difference);
  }

 private:
  const RunFolder& folder_;
};

std::string parent_list(const Schema& schema, const Variable& node) {
  std::vector<std::string> names;
  names.reserve(node.parents.size());
  for (const int parent : node.parents) names.push_back(schema[parent].name);
  std::ranges::sort(names);
  return fmt::format("[{}]", list_some(names, names.size()));
}

void compare_schemas(const Comparison& compare, const Schema& saved, const Schema& now) {
  for (const Variable& node : saved) {
    const auto twin = std::ranges::find(now, node.name, &Variable::name);
    if (twin == now.end())
      compare.refuse(fmt::format(R"(the graph has lost node "{}")", node.name));
    compare.same(fmt::format(R"(the graph's list of parents of "{}")", node.name),
                 parent_list(saved, node), parent_list(now, *twin));
    compare.same(fmt::format(R"(node "{}")", node.name), node.describe(), twin->describe());
    compare.same(fmt::format(R"(whether "{}" conditions the image)", node.name),
                 node.conditions_image, twin->conditions_image);
  }
  compare.same("the graph's node count", saved.size(), now.size());
}

void compare_privacy(const Comparison& compare, const RunOptions& saved, const RunOptions& now) {
  if (saved.privacy.is_on() != now.privacy.is_on()) {
    compare.refuse(now.privacy.is_on()
                       ? "it has trained without privacy, so it cannot become private"
                       : "it is private, and must stay so");
  }
  if (!now.privacy.is_on()) return;
  if (saved.privacy.insecure_seed != now.privacy.insecure_seed)
    compare.refuse("--dp-insecure-seed has changed");
  if (saved.group_by != now.group_by)
    compare.refuse("--group-by, and so the protected unit, has changed");
  compare.same("--critic-updates", saved.controller.critic_updates, now.controller.critic_updates);
  if (saved.images && now.images)
    compare.same("--dp-updates", saved.gan.discriminator_updates, now.gan.discriminator_updates);
}

void compare_image_options(const Comparison& compare, const RunOptions& saved,
                           const RunOptions& now) {
  if (!now.images) compare.refuse("it was started with train, which pretrain cannot continue");
  compare.same("--model", std::string(model_title(saved.gan.model)),
               std::string(model_title(now.gan.model)));
  compare.same("--image-size", saved.gan.image_size, now.gan.image_size);
  compare.same("--channels", saved.gan.channels, now.gan.channels);
  compare.same("--width", saved.gan.width, now.gan.width);
  compare.same("--discriminator-width", saved.gan.encoder_width(), now.gan.encoder_width());
  compare.same("--decoder-labels", saved.gan.decoder_reads_labels, now.gan.decoder_reads_labels);
  compare.same("--code-size", saved.gan.code_size, now.gan.code_size);
  if (saved.gan.label_input != now.gan.label_input) compare.refuse("--label-input has changed");
  compare.same("--noise-size", saved.gan.noise_size, now.gan.noise_size);
  compare.same("--crop", saved.crop.value_or(0), now.crop.value_or(0));
  if (saved.window != now.window) compare.refuse("--window has changed");
  if (saved.resize != now.resize) compare.refuse("--resize has changed");
  if (saved.fit != now.fit) compare.refuse("--fit has changed");
  if (saved.gan.anti_labeler_weight == 0 && now.gan.anti_labeler_weight > 0) {
    compare.refuse("--anti-labeler-weight was 0, so the run has no anti-labeler");
  }
  if (saved.gan.average_decay == 0 && now.gan.average_decay > 0) {
    compare.refuse("--average-decay was 0, so the run has no moving average");
  }
}

}  // namespace

void require_same_pictures(const RunFolder& folder, const RunRecord& saved, const RunRecord& now) {
  if (now.invocation.allow_changed_pictures || !folder.has_begun_images() ||
      saved.pictures_hash == now.pictures_hash)
    return;
  Comparison(folder).refuse(
      "the data's pictures have changed (--allow-changed-pictures accepts them)");
}

void require_resumable(const RunFolder& folder, const RunRecord& saved, const RunRecord& now) {
  const Comparison compare(folder);
  compare_privacy(compare, saved.options, now.options);
  compare.same("the count of held-out rows", saved.held_out_rows, now.held_out_rows);
  compare_schemas(compare, saved.schema, now.schema);
  compare.same("the data's row count", saved.rows, now.rows);
  if (saved.labels_hash != now.labels_hash || saved.schema != now.schema) {
    compare.refuse("the data's labels have changed");
  }
  const RunOptions& before = saved.options;
  if (before.preset != now.options.preset) compare.refuse("--preset has changed");
  compare.same("--node-layers", before.controller.node_layers, now.options.controller.node_layers);
  compare.same("--critic-layers", before.controller.critic_layers,
               now.options.controller.critic_layers);
  compare.same("--seed", before.seed, now.options.seed);
  compare.same("--node-width", before.controller.node_width, now.options.controller.node_width);
  compare.same("--critic-width", before.controller.critic_width,
               now.options.controller.critic_width);
  if (before.controller_run != now.options.controller_run)
    compare.refuse("--controller has changed");
  if (before.controller.loss != now.options.controller.loss)
    compare.refuse("--controller-loss has changed");
  if (before.images) compare_image_options(compare, before, now.options);
  if (folder.has_begun_images()) {
    // The generator has learnt from this controller, so it must stay as it is.
    compare.same("--controller-steps", before.controller_stage.steps,
                 now.options.controller_stage.steps);
    if (before.controller.stop_tvd > 0 && now.options.controller.stop_tvd == 0) {
      compare.refuse("the controller could stop early, and now cannot (see --stop-tvd)");
    }
  }
}

}  // namespace causalgan
