#pragma once

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/scores/image_set.h"
#include "causalgan/image/scores/script_features.h"

namespace causalgan {

class Classifier;

/// The scores of one set of images. The scores of held-out real images show what a generator
/// could reach.
struct SetScores {
  /// For each node, how well the images show their labels, as Classifier::accuracy measures it.
  /// It is NaN for a node that the classifier cannot read from real images.
  std::vector<double> agreement;
  /// For each node, the accuracy on held-out real images of a classifier that was trained on
  /// images of this kind, real or generated.
  std::vector<double> teaching;
  double variety = 0;  ///< the distance between images with equal labels
  double nearest = 0;  ///< the median distance to the nearest training image
  /// The share of images that nearly copy a training image, which means that they are nearer to
  /// one than a quarter of the held-out images' `nearest`.
  double copies = 0;
  /// The Frechet distance, precision and recall compare the set with as many training images.
  double frechet = 0;
  double precision = 0;
  double recall = 0;
};

/// Scores an edit, in which one node of generated individuals is set to another value, by what the
/// classifier predicts from the new images.
struct EditScores {
  int node = 0;
  /// The share of edited images in which the classifier finds the new value.
  double done = 0;
  /// Among the labels that the edit does not change, the share whose prediction also stays the
  /// same. It is NaN if there are no such labels.
  double kept = 0;
};

struct ImageScores {
  std::int64_t compared = 0;  ///< the number of real images compared, and of generated ones
  SetScores real;
  SetScores generated;
  std::vector<EditScores> edits;
  std::vector<std::string> warnings;
  Image nearest_sheet;                ///< generated images beside their nearest training images
  std::vector<int> unreadable = {};   ///< nodes that the classifier cannot read from real images
  std::vector<int> exaggerated = {};  ///< nodes that generated images show more plainly than those
};

struct ImageScoring {
  std::int64_t count = 2000;  ///< the most images of each kind to compare
  int classifier_steps = 800;
  std::uint64_t seed = 0;
  FeatureFunction features = nullptr;  ///< if null, the classifier's own features are used
  /// If set, it is called with the classifier of real images, so that other scores can share it.
  std::function<void(const Classifier&)> with_classifier = nullptr;
};

/// Scores generated images against real ones. Both sets must be in random order. `training` needs
/// at least 6 images, and `held_out` at least 2.
ImageScores score_images(const Scm& scm, const Generator& generator, const ImageSet& training,
                         const ImageSet& held_out, const ImageScoring& scoring);

/// Returns the mean distance between two generated images that have the same labels but different
/// noise.
double generated_variety(const Scm& scm, const Generator& generator, std::int64_t pairs,
                         std::uint64_t seed);

/// A generator whose generated_variety is below this has collapsed, whatever its data.
inline constexpr double kCollapsedVariety = 0.01;

/// Returns the mean of the scores that are not NaN, or NaN if there are none.
double mean_score(std::span<const double> scores);

}  // namespace causalgan
