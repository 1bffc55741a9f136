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
/// The discriminator does not learn from most of these rows, and the generator's loss on those
/// gains labeler_weight x S(L(x'), y'). There, S is a sum over the nodes, each weighted by its
/// novelty, so it asks for both labels of a rare pair and leaves the others alone. The other
/// altered rows count as natural ones. Without them nothing would object to noise that merely fools
/// the discriminator, and a long run would come to draw that noise for every rare pair.
///
/// A discriminator that wins too easily teaches little, so a *restraint* rises while its loss is
/// low. After many passes over the data, it is probably learning the pictures by heart, and the
/// restraint is spent on the probability of augmentation. What is left becomes a factor of w.
class ModulatedGan final : public ImageObjective {
 public:
  enum OwnScalar : std::size_t { kAugmentation = kGeneratedLabelLoss + 1, kPenaltyFactor, kPasses };
  /// The last is the number of passes over the data, as far as it matters.
  enum Steering : std::int64_t { kProbability, kLogPenaltyFactor, kPassesSoFar };
  enum OwnRealInput : std::size_t { kRealCondition = kFirstOwnRealInput, kRealDraws };
  enum OwnGeneratedInput : std::size_t {
    kGeneratedCondition = kFirstOwnGeneratedInput,
    kGeneratedDraws,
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
