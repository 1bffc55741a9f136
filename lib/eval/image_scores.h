#pragma once

#include "eval/picture_set.h"
#include "eval/script_features.h"
#include "gan/generator.h"

namespace causalgan {

/// How good some pictures are. Held-out real ones show what can be reached.
struct SetScores {
  std::vector<double> agreement;  ///< with their labels, as Classifier::accuracy has it
  std::vector<double> teaching;   ///< the same on held-out real pictures, for a classifier that
                                  ///< learns from this kind
  double variety = 0;             ///< the distance between pictures with equal labels
  double nearest = 0;             ///< the median distance to the nearest training picture
  double copies = 0;   ///< the share that are nearer than a quarter of held-out pictures' median
  double frechet = 0;  ///< these three against as many training pictures
  double precision = 0;
  double recall = 0;
};

/// What the classifier reads when one node of generated individuals is set to another value.
struct EditScores {
  int node = 0;
  double done = 0;  ///< the share in which it reads the new value
  double kept = 0;  ///< of readings of labels that the action leaves alone, the share that stay;
                    ///< NaN without any
};

struct ImageScores {
  std::int64_t compared = 0;  ///< pictures of each kind
  SetScores real;
  SetScores generated;
  std::vector<EditScores> edits;
  std::vector<std::string> warnings;
  Image nearest_sheet;  ///< generated pictures beside their nearest training pictures
};

struct ImageScoring {
  std::int64_t count = 2000;  ///< the most pictures of each kind to compare
  int classifier_steps = 800;
  std::uint64_t seed = 0;
  FeatureFunction features = nullptr;  ///< by default, the classifier's
};

/// Both sets must be in random order, and have 6 and 2 pictures at least.
ImageScores score_images(const Controller& controller, const Generator& generator,
                         const PictureSet& training, const PictureSet& held_out,
                         const ImageScoring& scoring);

/// The mean distance between two pictures with the same labels and other noise.
double generated_variety(const Controller& controller, const Generator& generator,
                         std::int64_t pairs, std::uint64_t seed);

/// Less than this is a collapse, whatever the data.
inline constexpr double kCollapsedVariety = 0.01;

/// Of those that are not NaN.
double mean_score(std::span<const double> scores);

}  // namespace causalgan
