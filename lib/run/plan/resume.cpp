#include "causalgan/run/plan/resume.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/stages.h"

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

std::string name_list(const Schema& schema, const std::vector<int>& nodes) {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const int n : nodes) names.push_back(schema[n].name);
  std::ranges::sort(names);
  return fmt::format("[{}]", list_some(names, names.size()));
}

void compare_schemas(const Comparison& compare, const Schema& saved, const Schema& now) {
  for (const Variable& node : saved) {
    const auto twin = std::ranges::find(now, node.name, &Variable::name);
    if (twin == now.end())
      compare.refuse(fmt::format(R"(the graph has lost node "{}")", node.name));
    compare.same(fmt::format(R"(the list of nodes that share a hidden cause with "{}")", node.name),
                 name_list(saved, node.siblings), name_list(now, twin->siblings));
    compare.same(fmt::format(R"(the graph's list of parents of "{}")", node.name),
                 name_list(saved, node.parents), name_list(now, twin->parents));
    compare.same(fmt::format(R"(node "{}")", node.name), node.describe(), twin->describe());
    compare.same(fmt::format(R"(whether "{}" conditions the image)", node.name),
                 node.conditions_image, twin->conditions_image);
  }
  compare.same("the graph's node count", saved.size(), now.size());
}

std::string describe_change(const Option& saved, const Option& now) {
  const std::string before = to_text(saved.get());
  const std::string after = to_text(now.get());
  using enum Option::Kind;
  if ((now.kind == whole || now.kind == real || now.kind == seed) && !now.may_be_unset)
    return fmt::format("{} was {} and is now {}", now.name(), before, after);
  return fmt::format(R"({} has changed from "{}" to "{}")", now.name(), before, after);
}

/// Holds each option to the rule in its declaration.
void compare_options(const Comparison& compare, const RunFolder& folder, RunOptions saved,
                     RunOptions now) {
  // The default of --discriminator-width may be spelled out.
  for (GanOptions* gan : {&saved.gan, &now.gan}) gan->discriminator_width = gan->encoder_width();
  const OptionList before = declare_run_options(saved);
  const OptionList after = declare_run_options(now);
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Option& option = after[i];
    if (before[i].get() == option.get()) continue;
    if (!option.stage.empty() && !stage_named(option.stage).is_in(saved)) continue;
    const auto refuse_if = [&](bool is_broken, std::string_view reason) {
      if (is_broken) compare.refuse(describe_change(before[i], option).append(reason));
    };
    constexpr std::string_view kReliedOn = ", but a later stage has already learnt from this one";
    switch (option.on_resume) {
      case OnResume::may_change:
        break;
      case OnResume::fixed:
        refuse_if(true, "");
        break;
      case OnResume::fixed_if_private:
        refuse_if(now.privacy.is_on(), ", which a private run does not allow");
        break;
      case OnResume::fixed_after_stage:
        refuse_if(folder.has_begun_after(option.stage), kReliedOn);
        break;
      case OnResume::stays_off:
        refuse_if(to_text(before[i].get()) == "0", ", but the run lacks what that switches on");
        break;
      case OnResume::stays_on_after_stage:
        refuse_if(to_text(option.get()) == "0" && folder.has_begun_after(option.stage), kReliedOn);
        break;
    }
  }
}

}  // namespace

void require_same_kind_of_run(const RunFolder& folder, const RunOptions& saved,
                              const RunOptions& now) {
  const Comparison compare(folder);
  if (saved.privacy.is_on() != now.privacy.is_on()) {
    compare.refuse(now.privacy.is_on()
                       ? "it has trained without privacy, so it cannot become private"
                       : "it is private, and must stay so");
  }
  if (now.privacy.is_on() && saved.group_by != now.group_by)
    compare.refuse("--group-by, and so the protected unit, has changed");
  if (!saved.images) return;
  if (!now.images) compare.refuse("it was started with train, which pretrain cannot continue");
  compare.same("--model", recipe_of(saved.gan).title, recipe_of(now.gan).title);
}

void require_same_images(const RunFolder& folder, const RunRecord& saved, const RunRecord& now) {
  if (now.invocation.allow_changed_images || !folder.has_begun(kImageStage) ||
      saved.images_hash == now.images_hash)
    return;
  Comparison(folder).refuse(
      "the data's pictures have changed (--allow-changed-pictures accepts them)");
}

bool goes_back(const RunRecord& saved, const RunRecord& now) {
  if (now.invocation.checkpoint == 0) return false;
  RunOptions before = saved.options;
  RunOptions after = now.options;
  const auto is_same = [](const Option& a, const Option& b) { return a.get() == b.get(); };
  return saved.invocation.checkpoint != now.invocation.checkpoint ||
         !std::ranges::equal(declare_run_options(before), declare_run_options(after), is_same);
}

void require_resumable(const RunFolder& folder, const RunRecord& saved, const RunRecord& now) {
  const Comparison compare(folder);
  if (!saved.options.images && now.options.images && now.options.dataset.reads_as_meant() &&
      saved.options.holdout == now.options.holdout && saved.labels_hash != now.labels_hash) {
    throw InputError(
        "cannot resume {0}: the data's labels have changed, or its pictures rule out some of the "
        "rows that the controller learnt from. To keep that controller, start a new run with "
        "--controller {0}.",
        folder.path.string());
  }
  compare.same("the count of held-out rows", saved.held_out_rows, now.held_out_rows);
  compare_schemas(compare, saved.schema, now.schema);
  compare.same("the data's row count", saved.rows, now.rows);
  if (saved.labels_hash != now.labels_hash || saved.schema != now.schema) {
    compare.refuse("the data's labels have changed");
  }
  compare_options(compare, folder, saved.options, now.options);
  if (saved.options.group_by != now.options.group_by && saved.options.scm.replicates > 0 &&
      folder.has_begun_after(kScmStage))
    compare.refuse("--group-by has changed, but the controller and its intervals are final");
}

}  // namespace causalgan
