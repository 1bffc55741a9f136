#pragma once

#include <nlohmann/json_fwd.hpp>

#include "causalgan/image/scores/edit_scores.h"
#include "causalgan/run/store/run_folder.h"

namespace causalgan {

/// Adds the completeness and the realism, with their intervals, to an object.
void put_edit_quality(nlohmann::ordered_json& object, const EditQuality& quality);

/// The scores as `eval --json` and the run's folder hold them. NaN becomes null.
nlohmann::ordered_json edit_scores_json(const Schema& schema, const RealEditScores& scores);

void save_edit_scores(const RunFolder& folder, const Schema& schema, const RealEditScores& scores);

/// The saved scores, without their sheet. It returns nothing if the run has none, and also, with a
/// warning, if they are damaged.
std::optional<RealEditScores> read_edit_scores(const RunFolder& folder, const Schema& schema);

}  // namespace causalgan
