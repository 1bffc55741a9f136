#pragma once

#include <optional>

#include "causalgan/scm/query/estimate.h"

namespace causalgan {

/// A question that compares two levels of one treatment, and that adjusting for some covariates
/// answers.
struct BackDoor {
  int treatment = 0;
  std::array<float, 2> levels = {};  ///< The one of the action, and the one that it is set against.
  std::vector<int> covariates = {};  ///< They block every path into the treatment.
  std::vector<Assignment> population;  ///< What the rows were like before the action.
};

/// Returns nothing unless the two queries have that form, with no evidence on what the treatment
/// causes, and the treatment can affect all `outcomes`.
///
/// The covariates are the other causes of the outcomes and their mediators, which gives the
/// narrowest interval (Henckel, Perkovic and Maathuis 2022). If hidden causes make those too few,
/// they are all ancestors that the treatment does not affect.
std::optional<BackDoor> find_back_door(const Schema& schema, const Query& query,
                                       const Query& against, std::span<const int> outcomes);

}  // namespace causalgan
