#include "gan/options.h"

namespace causalgan {
namespace {

GanOptions began_defaults() {
  GanOptions options{.model = ImageModel::began};
  options.noise_size = options.code_size = 32;
  options.generator_rate = options.discriminator_rate = 7e-4;
  options.beta1 = 0.5;
  options.penalty_weight = options.anti_labeler_weight = 0;
  options.labeler_weight = 0.1;
  options.image_margin = {.ratio = 0.75, .rate = 3e-3};
  options.third_margin.rate = 0.3;
  options.decoder_reads_labels = true;
  options.labeler_noise = 0.5;
  options.variety_weight = 0.3;
  return options;
}

GanOptions paper_defaults(ImageModel model) {
  GanOptions options{.image_size = 64, .model = model, .paper = true};
  options.penalty_weight = options.altered_share = options.average_decay = 0;
  options.labeler_weight = 1;
  options.beta2 = 0.999;
  if (model == ImageModel::began) {
    options.width = 128;
    options.generator_rate = options.discriminator_rate = 8e-5;
    options.beta1 = 0.9;
    options.halving_steps = 100'000;
    options.anti_labeler_weight = 0;
    options.label_loss = LabelLossKind::squared;
  } else {
    options.width = 64;
    options.noise_size = 100;
    options.generator_rate = options.discriminator_rate = 2e-4;
    options.beta1 = 0.5;
    options.label_loss = LabelLossKind::swapped;
  }
  return options;
}

}  // namespace

GanOptions gan_defaults(ImageModel model, bool paper) {
  if (paper) return paper_defaults(model);
  return model == ImageModel::began ? began_defaults() : GanOptions();
}

}  // namespace causalgan
