#include "run/trained_run.h"
#include "core/error.h"
#include "run/privacy_plan.h"
#include "run/weights.h"

namespace causalgan {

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

TrainedRun open_run(const RunFolder& folder) {
  const RunRecord record = read_record(folder);
  TrainedRun run{folder, record, load_controller(folder, record), {}, {}};
  if (record.options.images && fs::exists(folder.generator()))
    run.generator = load_generator(folder, record);
  // Last, as training charges steps before it takes them.
  if (record.options.privacy.is_on()) run.ledger = read_ledger(folder);
  return run;
}

}  // namespace causalgan
