#pragma once

#include "causalgan/image/scores/classifier.h"
#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// Predicts the labels that real images lack.
///
/// A node that conditions the image is read from the image, by the editor's discriminator. A run
/// without an editor first trains a classifier on generated images for that. Any other node is
/// drawn from the SCM, given the rest of the row.
class LabelGuesser {
 public:
  /// `run` must outlive this.
  LabelGuesser(const TrainedRun& run, std::uint64_t seed) : run_(run), seed_(seed) {}

  /// Returns `known` with a value in place of each NaN. `row` keys the random values.
  std::vector<float> complete(std::span<const float> known, const Image& image, std::int64_t row);

 private:
  std::vector<float> read(const Image& image);

  const TrainedRun& run_;
  std::uint64_t seed_;
  std::optional<Classifier> classifier_;
};

}  // namespace causalgan
