#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// A step of adaptive discriminator augmentation (ADA). Its strength rises if the discriminator's
/// loss is low, and otherwise falls. The strength is the probability of augmentation up to a limit,
/// which grows with the passes over the data, and beyond that a factor on the gradient penalty. The
/// tensors are ModulatedGan's, and both are updated.
void update_ada(const at::Tensor& adaptive_state, const at::Tensor& scalars,
                double most_probability);

}  // namespace causalgan
