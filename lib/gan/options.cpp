#include "gan/options.h"

namespace causalgan {

GanOptions gan_defaults(ImageModel model, bool paper) {
  GanOptions options{.model = model, .paper = paper};
  const bool began = model == ImageModel::began;
  if (began) {
    options.label_loss = LabelLossKind::squared;
    options.labeler_weight = 1;
    options.anti_labeler_weight = options.penalty_weight = 0;
  }
  if (!paper) return options;

  options.image_size = 64;
  options.penalty_weight = options.altered_share = options.average_decay = 0;
  options.labeler_weight = 1;
  options.beta2 = 0.999;
  if (began) {
    options.width = 128;
    options.generator_rate = options.discriminator_rate = 8e-5;
    options.beta1 = 0.9;
    options.halving_steps = 100'000;
  } else {
    options.width = 64;
    options.noise_size = 100;
    options.generator_rate = options.discriminator_rate = 2e-4;
    options.beta1 = 0.5;
    options.label_loss = LabelLossKind::swapped;
  }
  return options;
}

}  // namespace causalgan
