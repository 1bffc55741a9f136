#pragma once

#include "causalgan/image/gan/model_table.h"

// What the recipes of several models have in common.
namespace causalgan {

/// The settings that the paper's two image models share.
GanOptions paper_model_defaults();

/// CausalGAN's generator, discriminator and labeler, and if it has a weight, its anti-labeler.
std::vector<NamedNetwork> causal_gan_networks(const GanOptions& options, int label_features,
                                              int anti_labeler_width);

void declare_image_penalty(const OptionSection& section, GanOptions& options);
void declare_altered_share(const OptionSection& section, GanOptions& options);
void declare_anti_labeler(const OptionSection& section, GanOptions& options);
void declare_label_rounding(const OptionSection& section, GanOptions& options);

}  // namespace causalgan
