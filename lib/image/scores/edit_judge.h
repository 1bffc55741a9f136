#pragma once

#include "causalgan/core/measured.h"
#include "causalgan/image/editor/label_matcher.h"
#include "causalgan/image/scores/image_set.h"
#include "causalgan/image/scores/random_features.h"

namespace causalgan {

/// Edits that go less of the way than this can hide what a label does.
inline constexpr double kLeastCompleteness = 0.5;

/// How a set of edits compares with real images. A figure is unknown if too few real images have
/// the labels of the edits, or if those cannot be told from the ones with the old labels.
struct EditQuality {
  std::int64_t images = 0;  ///< The number of edits for which real images match on both sides.
  /// The edits' mean change in pixels, as a share of the difference between real images with the
  /// old and the new labels, along that difference. No change gives 0, and a whole one gives 1.
  Measured completeness = {};
  Measured feature_completeness = {};  ///< The same in RandomFeatures.
  /// The share of edits that lie, in those features, as near to a real image with the new labels as
  /// 95% of such images lie to another one.
  Measured realism = {};

  /// Formats the three figures as part of a sentence.
  std::string describe() const;
};

/// Compares edits with real images. No network takes part that was trained to read labels, because
/// a faint mark can fool any of those.
class EditJudge {
 public:
  /// `real` must outlive this.
  explicit EditJudge(const ImageSet& real);

  /// The most images of this many bytes that `real` should have, to fit in memory with ease.
  static std::int64_t most_images(std::size_t bytes) {
    return static_cast<std::int64_t>(std::clamp<std::size_t>(60'000'000 / bytes, 200, 10'000));
  }

  /// Row i of `edits` is the edit of row i of `originals`, with its new labels.
  EditQuality judge(const ImageSet& originals, const ImageSet& edits, std::uint64_t seed) const;

  /// Finds rows of `real`.
  const LabelMatcher& matcher() const { return matcher_; }

 private:
  at::Tensor features_of(const ImageSet& set) const {
    return network_(set.images).div(deviations_);
  }

  LabelMatcher matcher_;
  RandomFeatures network_;
  at::Tensor pixels_;
  at::Tensor features_;
  at::Tensor deviations_;
};

}  // namespace causalgan
