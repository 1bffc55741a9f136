#pragma once

#include "causalgan/image/editor/label_matcher.h"
#include "causalgan/image/gan/modulated/rare_labels.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// Makes up the edits that the editor practises on. Each node gets the same share of them, and so
/// does each of its levels, or the editor would hardly ever practise removing a rare one.
class EditTargets {
 public:
  /// `scm` and `labels`, which are those of the real images, must outlive this.
  EditTargets(const Scm& scm, const Labels& labels, std::uint64_t seed);

  struct Target {
    std::int64_t row;           ///< of the image to edit
    std::vector<float> labels;  ///< what that image's labels become
    /// The row of a real image that has such labels, from which a discriminator can learn how they
    /// look. It is unset if the data all but lacks them.
    std::optional<std::int64_t> example = std::nullopt;
  };

  /// Draws an image, and its counterfactual labels under a random action on one node, or sometimes
  /// on two. Half of the actions keep all other labels. A missing value stays missing. If no action
  /// is found that changes the image, the labels stay as they are.
  Target draw(Random random) const;

  /// Labels that the SCM drew, [rows, nodes].
  std::span<const float> samples() const { return samples_; }

 private:
  /// Picks a level of the node, and returns the rows that have it.
  const std::vector<std::int64_t>& pick_level(int node, Random& random) const;
  float pick_value(int node, float old, Random& random) const;
  /// The row's labels, with values from the SCM in place of the missing ones.
  std::vector<float> without_gaps(std::span<const float> row, const Random& random) const;

  const Scm& scm_;
  const Labels& labels_;
  std::vector<float> samples_;
  RareLabels rare_labels_;
  LabelMatcher matcher_;
};

}  // namespace causalgan
