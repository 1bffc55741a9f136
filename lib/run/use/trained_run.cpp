#include "run/use/trained_run.h"
#include <ranges>
#include "core/error.h"
#include "core/json.h"
#include "core/log.h"
#include "editor/editor.h"
#include "nn/safetensors.h"
#include "nn/tensors.h"
#include "query/coverage.h"
#include "query/label_sampler.h"
#include "run/plan/privacy_plan.h"
#include "run/store/weights.h"
#include "run/use/findings.h"

namespace causalgan {

namespace {

Controller controller_at(std::int64_t step, const RunFolder& folder, const RunRecord& record) {
  if (step == 0 || folder.has_begun_after(kControllerStage)) return load_controller(folder, record);
  const ControllerModel model(record.schema, record.options.controller);
  Controller networks{model, values_of(folder.last_checkpoints().sampling_weights(
                                 step, "controller", model.layout))};
  // The regressions belong to the stage's last step.
  const bool is_refitted = record.options.controller.refit == true &&
                           step == record.options.controller_stage.steps &&
                           step == folder.last_checkpoints().newest_step();
  try {
    if (is_refitted) return load_controller(folder, record);
  } catch (const InputError& error) {
    log_warning("{}. The checkpoint's networks answer without the refit, which --resume repeats.",
                error.what());
  }
  return networks;
}

Generator generator_at(std::int64_t step, const TrainedRun& run) {
  Generator generator(run.record.schema, run.record.options.gan);
  generator.adopt(
      run.folder.last_checkpoints().sampling_weights(step, "generator", generator.network.layout()),
      run.controller, run.record.options.seed);
  return generator;
}

}  // namespace

const Generator& TrainedRun::pictures() const {
  if (generator) return *generator;
  if (record.options.images)
    throw InputError("{} does not exist: the run has not saved that stage yet",
                     folder.generator().string());
  throw InputError(
      "{0} has a controller but no image generator, so it samples only to a .csv file. "
      "To add images: causalgan train --controller {0} --data FOLDER",
      folder.path.string());
}

namespace {

/// Marks the nodes that the query's interventions set, and their descendants.
std::vector<bool> moved_by(const Query& query, const Schema& schema) {
  std::vector<bool> moved(schema.size());
  for (const Assignment& set : query.interventions) moved[set.node] = true;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    if (std::ranges::any_of(schema[n].parents, [&](int p) -> bool { return moved[p]; }))
      moved[n] = true;
  }
  return moved;
}

void log_gaps(const TrainedRun& run, std::span<const Coverage::Cases> actions) {
  const fs::path file = run.folder.coverage();
  if (actions.empty() || run.ledger || !fs::exists(file)) return;
  try {
    const std::vector<std::string> gaps =
        Coverage(run.record.schema, read_file(file)).gaps(actions);
    for (const std::string& gap : gaps | std::views::take(3)) log_warning("{}", gap);
  } catch (const InputError& error) {
    log_warning("{} is damaged, so gaps in the data go unnoticed: {}", file.string(),
                plain_message(error));
  }
}

void log_poor_fits(const TrainedRun& run, const std::vector<bool>& used) {
  if (run.ledger) return;
  if (const std::optional<Findings> findings = read_findings(run.folder))
    warn_of_poor_fits(*findings, run.record.schema, used);
}

}  // namespace

void TrainedRun::warn_of_gaps(std::span<const float> values, const std::vector<bool>& used) const {
  const Coverage::Cases cases{values, used, std::vector(used.size(), true)};
  log_gaps(*this, std::span(&cases, 1));
}

void TrainedRun::warn_about(const Query& query, std::span<const int> wanted) const {
  warn_about(query, std::nullopt, wanted);
}

void TrainedRun::warn_about(const Query& query, const std::optional<Query>& against,
                            std::span<const int> wanted) const {
  const Schema& schema = record.schema;
  const std::vector<int> all = all_nodes(schema);
  std::vector<Query> queries = {query};
  if (against) queries.push_back(*against);
  std::vector<bool> used_by_any(schema.size());
  std::vector<std::vector<float>> samples(queries.size());
  std::vector<Coverage::Cases> actions;
  for (std::size_t q = 0; q < queries.size(); ++q) {
    const Query& asked = queries[q];
    const std::vector<bool> used =
        Constraints(schema, asked).relevant(schema, wanted.empty() ? all : wanted);
    for (const int n : all) used_by_any[n] = used_by_any[n] || used[n];
    if (asked.interventions.empty() && asked.evidence.empty()) continue;
    LabelSampler sampler(controller, asked, 0);
    sampler.warn();
    // The paper's controller may need a million tries for each row that meets some evidence.
    if (asked.interventions.empty() || (controller.model.is_soft() && !asked.evidence.empty()))
      continue;
    samples[q] = sampler.next(1000);
    actions.push_back({samples[q], used, moved_by(asked, schema)});
  }
  log_poor_fits(*this, used_by_any);
  log_gaps(*this, actions);
}

void TrainedRun::warn_about_counterfactuals(const Query& action, std::span<const float> changed,
                                            bool were_observed) const {
  const std::vector<bool> moved = moved_by(action, record.schema);
  Coverage::Cases cases{changed, moved, moved};
  for (const Assignment& set : action.interventions) cases.used[set.node] = false;
  log_poor_fits(*this, were_observed ? cases.used : std::vector(moved.size(), true));
  log_gaps(*this, std::span(&cases, 1));
}

TrainedRun open_run(const RunChoice& choice, bool with_pictures) {
  const RunFolder folder{choice.folder};
  const RunRecord record = read_record(folder);
  TrainedRun run{folder, record, controller_at(choice.checkpoint, folder, record), {}, {}};
  if (choice.checkpoint > 0) {
    if (folder.has_begun(kImageStage) && with_pictures) {
      run.generator = generator_at(choice.checkpoint, run);
    } else if (folder.has_begun(kImageStage)) {
      folder.last_checkpoints().load(choice.checkpoint);  // A step that has none is still refused.
    }
  } else if (with_pictures && record.options.images && fs::exists(folder.generator())) {
    run.generator = load_generator(folder, record);
  }
  if (with_pictures && record.options.has_editor && fs::exists(folder.editor()))
    run.editor = std::make_shared<const Editor>(load_editor(folder, record));
  // Training charges for steps before it takes them, so a ledger that is read last covers the
  // weights that were read before it.
  if (record.options.privacy.is_on()) run.ledger = read_ledger(folder);
  return run;
}

}  // namespace causalgan
