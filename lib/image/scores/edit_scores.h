#pragma once

#include "causalgan/image/editor/editor.h"
#include "causalgan/image/scores/classifier.h"
#include "causalgan/image/scores/edit_judge.h"
#include "causalgan/scm/mechanisms/scm.h"

// The measures of counterfactual images of Monteiro et al. (2023) and Melistas et al. (2024).
// Distances between images are mean absolute differences, where black is 0 and white is 1.
namespace causalgan {

/// The edits that move a node in one direction.
struct DirectionScores {
  std::string to;  ///< As `direction_of` spells it.
  EditQuality quality;
};

/// The new level, or for a continuous node, "higher" or "lower".
std::string direction_of(const Variable& node, float before, float after);

/// The scores of an action that gives one node a clearly different value in each image.
struct NodeEditScores {
  int node = 0;
  /// The share of edits in which the classifier finds the new value, which for a continuous node
  /// means within half a standard deviation. It is NaN if the node cannot be read from real
  /// images.
  double effectiveness = 0;
  /// The same share for the unedited images and their own values, which is what to expect at
  /// best.
  double on_originals = 0;
  /// Among the readable labels that do not change, the share whose reading stays too; NaN if none.
  double others_kept = 0;
  double change = 0;         ///< The distance between the original and the edit.
  double reversibility = 0;  ///< The distance from the original after the edit has been undone.
  std::vector<DirectionScores> directions = {};
};

struct RealEditScores {
  std::int64_t images = 0;
  bool are_unseen = false;  ///< Whether the editor never trained on those images.
  double composition = 0;  ///< The distance from the original after an action that changes nothing.
  std::vector<NodeEditScores> nodes;
  std::vector<std::string> warnings;
  Image sheet;  ///< A few images, beside their edits for each node.
};

/// Scores the editor on `set`, for up to 16 nodes. The edits are compared with the images of
/// `others`. The classifier should not have seen the set.
RealEditScores score_real_edits(const Scm& scm, const Editor& editor, const Classifier& classifier,
                                const ImageSet& set, const ImageSet& others, std::uint64_t seed);

/// Whether two values are the same level, or for a continuous node, lie within half a standard
/// deviation of each other.
bool reads_same(float a, float b);

/// Returns a value that clearly differs from `value`. That is the next level, or for a continuous
/// node, a move of 1.5 standard deviations towards the mean, which may pass it.
float other_value(const Variable& node, float value);

}  // namespace causalgan
