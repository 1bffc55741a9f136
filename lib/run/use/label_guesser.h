#pragma once

#include "causalgan/image/scores/classifier.h"
#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// Predicts the labels that real pictures lack.
///
/// A node that conditions the image is read from the picture, by the editor's judge. A run without
/// an editor first trains a classifier on generated pictures for that. Any other node is drawn from
/// the controller, given the rest of the row.
class LabelGuesser {
 public:
  /// `run` must outlive this.
  LabelGuesser(const TrainedRun& run, std::uint64_t seed) : run_(run), seed_(seed) {}

  /// Returns `known` with a value in place of each NaN. `row` keys the random values.
  std::vector<float> complete(std::span<const float> known, const Image& picture, std::int64_t row);

 private:
  std::vector<float> read(const Image& picture);

  const TrainedRun& run_;
  std::uint64_t seed_;
  std::optional<Classifier> classifier_;
};

}  // namespace causalgan
