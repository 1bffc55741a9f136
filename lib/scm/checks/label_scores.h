#pragma once

#include "causalgan/scm/checks/label_fit.h"

namespace causalgan {

/// A total variation distance between the model and the data. `floor` is the distance that sampling
/// noise alone would give a perfect model.
struct Distance {
  std::string of;
  double distance = 0;
  double floor = 0;
};

struct LabelScores {
  std::int64_t rows = 0;
  std::int64_t samples = 0;
  /// The distance over all nodes together. It is set only where LabelFit::tvd would be.
  std::optional<Distance> joint;
  /// The distance of each node's own distribution.
  std::vector<Distance> marginals;
  /// The distance of each node given its parents, averaged over the parents' values in the data.
  std::vector<Distance> mechanisms;
  /// The distances of pairs of nodes, with the largest first.
  std::vector<Distance> pairs;
};

/// Compares the SCM's samples with the data. Each floor is measured by replacing the data
/// with equally many fresh samples of the SCM.
LabelScores score_labels(const Scm& scm, const Labels& data, std::uint64_t seed);

}  // namespace causalgan
