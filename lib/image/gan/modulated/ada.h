#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// Restrains the discriminator more if its loss is low, and otherwise less. The restraint is the
/// probability of augmentation up to a limit, which grows with the passes over the data, and beyond
/// that a factor on the gradient penalty. The tensors are ModulatedGan's, and both are updated.
void update_restraint(const at::Tensor& steering, const at::Tensor& scalars,
                      double most_probability);

}  // namespace causalgan
