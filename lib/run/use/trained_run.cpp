#include "run/use/trained_run.h"
#include <ranges>
#include "core/error.h"
#include "core/log.h"
#include "nn/safetensors.h"
#include "nn/tensors.h"
#include "query/coverage.h"
#include "query/label_sampler.h"
#include "run/plan/privacy_plan.h"
#include "run/store/weights.h"

namespace causalgan {

namespace {

Controller controller_at(std::int64_t step, const RunFolder& folder, const RunRecord& record) {
  if (step == 0 || folder.has_begun_after(kControllerStage)) return load_controller(folder, record);
  const ControllerModel model(record.schema, record.options.controller);
  return {model,
          values_of(folder.last_checkpoints().sampling_weights(step, "controller", model.layout))};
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

void TrainedRun::warn_of_gaps(std::span<const float> values, const std::vector<bool>& used) const {
  if (ledger || !fs::exists(folder.coverage())) return;
  try {
    const std::vector<std::string> gaps =
        Coverage(record.schema, read_file(folder.coverage())).gaps(values, used);
    for (const std::string& gap : gaps | std::views::take(3)) log_warning("{}", gap);
  } catch (const InputError& error) {
    log_warning("{} is damaged, so gaps in the data go unnoticed: {}", folder.coverage().string(),
                error.what());
  }
}

void TrainedRun::warn_about(const Query& query, std::span<const int> wanted) const {
  if (query.interventions.empty() && query.evidence.empty()) return;
  LabelSampler sampler(controller, query, 0);
  sampler.warn();
  // The paper's controller may need a million tries for each row.
  const std::int64_t rows = controller.model.is_soft() && !query.evidence.empty() ? 0 : 1000;
  const std::vector<int> all = all_nodes(record.schema);
  warn_of_gaps(
      sampler.next(rows),
      Constraints(record.schema, query).relevant(record.schema, wanted.empty() ? all : wanted));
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
  // Training charges for steps before it takes them, so a ledger that is read last covers the
  // weights that were read before it.
  if (record.options.privacy.is_on()) run.ledger = read_ledger(folder);
  return run;
}

}  // namespace causalgan
