#include "causalgan/run/stages.h"

#include <algorithm>
#include <stdexcept>

namespace causalgan {

const std::vector<StageKind>& stage_kinds() {
  static const std::vector<StageKind> kinds = {scm_stage_kind(), start_stage_kind(),
                                               image_stage_kind(), editor_stage_kind()};
  return kinds;
}

const StageKind& stage_named(const std::string& name) {
  const auto found = std::ranges::find(stage_kinds(), name, &StageKind::name);
  if (found == stage_kinds().end()) throw std::logic_error("there is no stage named " + name);
  return *found;
}

std::vector<StageKind> stages_of(const RunOptions& options) {
  std::vector<StageKind> stages = stage_kinds();
  std::erase_if(stages, [&](const StageKind& stage) { return !stage.is_in(options); });
  return stages;
}

std::vector<StageKind> trained_stages_of(const RunOptions& options) {
  std::vector<StageKind> stages = stages_of(options);
  std::erase_if(stages, [&](const StageKind& stage) { return stage.is_borrowed(options); });
  return stages;
}

}  // namespace causalgan
