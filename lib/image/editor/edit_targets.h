#pragma once

#include "causalgan/image/gan/modulated/rare_labels.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// Makes up the actions that the editor practises on.
class EditTargets {
 public:
  /// `scm` must outlive this.
  EditTargets(const Scm& scm, std::uint64_t seed);

  struct Target {
    std::vector<float> labels;
    /// Whether real images have such labels, so that a discriminator can learn how they look.
    bool is_usual;
  };

  /// Returns the counterfactual of `row` under a random action on one node, or sometimes on two. A
  /// missing value stays missing. If no action is found that changes the image, it returns `row`.
  Target draw(std::span<const float> row, Random random) const;

  /// Labels that the SCM drew, [rows, nodes].
  std::span<const float> samples() const { return samples_; }

 private:
  /// Picks a node whose value `row` has. A rare level is picked more often, or the editor would
  /// hardly ever practise removing it. Returns -1 if all values are missing.
  int pick_node(std::span<const float> row, Random& random) const;
  float pick_value(int node, float old, Random& random) const;

  const Scm& scm_;
  const Schema& schema_;
  std::vector<float> samples_;
  RareLabels rare_labels_;
  std::vector<std::vector<float>> shares_;  // Of each discrete node's levels.
};

}  // namespace causalgan
