#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"

namespace causalgan {

/// The options that only the modulated CausalGAN has. GanOptions::own returns them. The values here
/// are those of a saved run that lacks an option, and the model's recipe has those of a new run.
struct ModulatedOptions {
  int blocks = 0;  ///< Residual blocks at each size below the full one, in both networks.
  /// The highest probability with which each augmentation is applied; 0 for no augmentation.
  double most_augmentation = 0.85;
  /// The steps after which the learning rates have slowed by a factor of sqrt(2); 0 for never.
  double slowing_steps = 0;
  // ModulatedGan's comment explains these three.
  double guide_weight = 60;
  double artefact_weight = 0;
  double reading_margin = 0;
  /// The generated images over which the weight of the altered rows' label loss rises from zero.
  double label_warm_up = 0;
  /// Whether the layers at sides of 96 and more have fewer channels than the width.
  bool thins_large_images = false;
};

/// From noise and labels to images. A small MLP of that input, the *style*, scales and shifts the
/// channels at every size.
Network modulated_generator(const GanOptions& options, int label_features);

/// From images, with their labels as the condition, to [rows, 1 + label_features]. The first output
/// is the logit of the image being a real one with these labels. The others are a labeler's: they
/// read the labels from the image alone.
Network conditional_discriminator(const GanOptions& options, int label_features);

}  // namespace causalgan
