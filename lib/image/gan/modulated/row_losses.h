#pragma once

#include "causalgan/image/gan/label_loss.h"

// The losses that ModulatedGan's comment states, from the discriminator's `output`. Each of its
// rows has a logit and then the readings of the labels, whose LabelLoss::by_output is `labels`.
// Both functions add to `scalars`, which are in the order of ImageObjective::Scalar.
namespace causalgan {

/// Returns the gradient by the output of the discriminator's loss on real rows, which each have
/// this `weight`. `labels` must include that weight.
at::Tensor add_real_losses(const at::Tensor& output, const LossAndGradient& labels, float weight,
                           const at::Tensor& scalars);

struct GeneratedRows {
  at::Tensor natural;  ///< [rows, 1]: 1 if the discriminator learns from the row, and otherwise 0
  at::Tensor guided;   ///< [rows, 1]
  float weight;        ///< of each row in the generator's loss
  float shown_weight;  ///< of each natural row in the discriminator's
  float labeler_weight;
};

/// One backward pass through the discriminator serves everything. A natural row gets the logit's
/// gradient, which each of its losses scales by a factor. An altered row gets that of its one loss.
struct GeneratedGradients {
  at::Tensor by_output;
  // These are [rows, 1].
  at::Tensor shown;             ///< each row's weight in the discriminator's loss
  at::Tensor of_discriminator;  ///< the factor for that loss
  at::Tensor of_generator;      ///< the factor for the generator's
};

GeneratedGradients add_generated_losses(const at::Tensor& output, const LossAndGradient& labels,
                                        const GeneratedRows& rows, const at::Tensor& scalars);

}  // namespace causalgan
