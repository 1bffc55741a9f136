#pragma once

#include "gan/model_table.h"
#include "gan/modulated/augmentation.h"
#include "gan/modulated/rare_labels.h"

namespace causalgan {

/// A CausalGAN whose discriminator judges a picture together with its labels. One phase updates
/// both networks from one pass of the generator.
///
/// Let x be a real picture with labels y, and x' = G(noise, y') for labels y' from the controller.
/// The discriminator sees both after their augmentation. With its logit D, its reading L of the
/// labels, the label loss S and the penalty's weight w, the losses are:
///   discriminator  softplus(-D(x, y)) + softplus(D(x', y')) + S(L(x), y)
///                  + w (|grad D(x, y)|^2 + |grad D(x', y')|^2)
///   generator      softplus(-D(x', y'))
/// Every fourth step has the penalties, with four times their weight, in place of S.
///
/// That makes pictures as true to their labels as real ones are, but only for combinations of
/// labels that the data has. So in a share of the generated rows, RareLabels *alters* one label.
/// The discriminator does not learn from these rows, and the generator's loss on them gains
/// labeler_weight x novelty x S(L(x'), y').
///
/// The one steering value is the probability of each augmentation. It rises while the discriminator
/// is too sure of the real pictures, which means that it is learning them by heart.
class ModulatedGan final : public ImageObjective {
 public:
  enum OwnScalar : std::size_t { kAugmentation = kGeneratedLabelLoss + 1, kSureness };
  enum OwnRealInput : std::size_t { kRealCondition = kFirstOwnRealInput, kRealDraws };
  enum OwnGeneratedInput : std::size_t {
    kGeneratedCondition = kFirstOwnGeneratedInput,
    kGeneratedDraws,
    kNovelty,  ///< [rows, 1], and 0 for a row that is not altered
  };

  ModulatedGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
               at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  int variant(std::int64_t step) const override { return penalty_weight(step) > 0 ? 1 : 0; }
  /// The rates stay constant for half of the run, and then fall to zero in a straight line.
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  double penalty_weight(std::int64_t step) const;

  const RareLabels rare_labels;
  const double altered_share;  ///< That of the options, or 0 if no combination is rare.
  const Augmentations augmentations;
};

ImageRecipe modulated_gan_recipe();

}  // namespace causalgan
