#pragma once

#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/gan/modulated/augmentation.h"
#include "causalgan/image/gan/modulated/rare_labels.h"

namespace causalgan {

/// A CausalGAN whose discriminator scores an image together with its labels. One phase updates
/// both networks from one pass of the generator.
///
/// Let x be a real image with labels y, and x' = G(noise, y') for labels y' from the SCM.
/// The discriminator sees both after their augmentation. With its logit D, its reading L of the
/// labels, the label loss S and the penalty's weight w, the losses are:
///   discriminator  softplus(-D(x, y)) + softplus(D(x', y')) + S(L(x), y)
///                  + w (|grad D(x, y)|^2 + |grad D(x', y')|^2)
///   generator      softplus(-D(x', y'))
/// Every fourth step has the penalties, with four times their weight, in place of S.
///
/// That makes images as true to their labels as real ones are, but only for combinations of
/// labels that the data has. So at odd steps, RareLabels *alters* one label of a few generated
/// rows, from y to y'. The discriminator does not learn from these, and the generator's loss on
/// them is
///   (1 - g) softplus(-D(x', y')) + labeler_weight S(L(x') - m, y')
///   + g guide_weight mean(r^2 + artefact_weight (|grad r|^2 + 2 tint(r)^2)),
/// where r = x' - guide. Here S is a sum over the nodes, each weighted by its novelty, and g is the
/// row's highest novelty. The *guide* is the constant G(noise, y) + G(noise, e') - G(noise, e),
/// where the labels e and e' show the same change in combinations that do occur: a woman, plus what
/// a mustache adds to a man. Without it, a long run comes to draw noise that fools the
/// discriminator. If no such example is found, g is 0, and some of those rows count as natural ones
/// so that the discriminator objects.
///
/// L is content with a hint of a label, so m hides g `reading_margin` of the altered node's logit.
/// L is also easily fooled by speckles and by blotches of colour, so these cost extra: grad r has
/// the differences between neighbouring pixels, whose squares grow only linearly beyond 1, and
/// tint(r) is r less its mean over the channels. S gives far larger gradients than D while the
/// generator is still poor, so its weight rises from zero over the first `label_warm_up` images.
///
/// G draws the guide too, so an image that follows a wild guide makes the next one wilder, and
/// training can explode within ten steps. So the guide is clamped to the range of pixels, and a
/// row's term is scaled down if half the gradient of its sum has a root mean square above 2.
///
/// A discriminator that wins too easily teaches little, so ADA's strength rises while its loss is
/// low. After many passes over the data, it is probably learning the images by heart, and the
/// strength is spent on the probability of augmentation. What is left becomes a factor of w.
class ModulatedGan final : public ImageObjective {
 public:
  enum OwnScalar : std::size_t { kAugmentation = kGeneratedLabelLoss + 1, kPenaltyFactor, kPasses };
  /// The last is the number of passes over the data, as far as it matters.
  enum AdaptiveState : std::int64_t { kProbability, kLogPenaltyFactor, kPassesSoFar };
  enum OwnRealInput : std::size_t { kRealCondition = kFirstOwnRealInput, kRealDraws };
  enum OwnGeneratedInput : std::size_t {
    kGeneratedCondition = kFirstOwnGeneratedInput,
    kGeneratedDraws,
    kGuideInputs,  ///< [rows, 3, inputs]: the generator's inputs for y, e and e'
    kGuided,       ///< [rows, 1]: g above
    kMargins,      ///< [rows, features]: m above
  };

  ModulatedGan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
               at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  int variant(std::int64_t step) const override {
    return penalty_weight(step) > 0 ? 2 : static_cast<int>(step % 2);
  }
  /// The best rate for a run falls with its length, so the rates are divided by
  /// sqrt(1 + step / slowing_steps). Over the second half of the run they also fall to zero.
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  double penalty_weight(std::int64_t step) const;

  const RareLabels rare_labels;
  /// At odd steps, the last of every so many rows is altered. It is 0 if no combination is rare.
  const std::int64_t altered_every;
  const Augmentations augmentations;
};

ImageRecipe modulated_gan_recipe();

}  // namespace causalgan
