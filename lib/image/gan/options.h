#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <map>
#include <typeindex>

namespace causalgan {

inline constexpr int kSmallestImage = 16;
inline constexpr int kLargestImage = 512;

/// A name in the table of models (image/gan/model_table.h), which numbers further names from 3.
enum class ImageModel {
  dcgan,      ///< CausalGAN
  began,      ///< CausalBEGAN
  modulated,  ///< the CausalGAN of gan/modulated/
};

/// How a labeler's probability p is scored against a binary label y.
enum class LabelLossKind {
  cross_entropy,
  swapped,   ///< the cross-entropy with p as its target; the paper's CausalGAN only
  squared,   ///< (p - y)^2
  absolute,  ///< |p - y|
};

/// The generator's loss on a logit d of the paper's CausalGAN.
enum class AdversarialLoss {
  non_saturating,  ///< softplus(-d)
  minimax,         ///< -softplus(d)
  both,            ///< their sum, -d
};

/// How the paper's CausalGAN hands its generator a label, once that is moved to 0.3 or 0.7.
enum class LabelInput { logits, labels };

/// One of CausalBEGAN's margins (see CausalBegan).
struct Margin {
  double ratio = 0.5;
  double rate = 0;
};

/// The options of the image stage. The values here are CausalGAN's defaults, and `gan_defaults`
/// gives those of any model. The flags' help says more about each.
struct GanOptions {
  int image_size = 0;  ///< 0 stands for the data's, until the plan has chosen it.
  int channels = 0;    ///< 0 stands for the data's here too.
  int width = 32;      ///< channels next to the image
  int noise_size = 64;
  double generator_rate = 1e-3;
  double discriminator_rate = 1e-3;  ///< also the two labelers'
  double penalty_weight = 0.2;       ///< on the discriminator's gradient, as for 32 x 32 images
  double labeler_weight = 2;
  double anti_labeler_weight = 1;    ///< at the start; 0 leaves that network out
  double anti_labeler_decay = 3000;  ///< steps in which its weight falls by a factor of e
  double altered_share = 0.25;       ///< of generated rows with one label redrawn (see CausalGan)
  double ema_decay = 0.995;          ///< of the generator's EMA

  ImageModel model = ImageModel::dcgan;
  bool paper = false;           ///< the paper's networks, inputs and order of updates
  int discriminator_width = 0;  ///< also the labelers'; 0 for `width`
  double beta1 = 0;             ///< momentum makes simultaneous updates circle from mode to mode
  double beta2 = 0.99;
  std::int64_t halving_steps = 0;  ///< after which the rates halve, again and again; 0 for never
  LabelLossKind label_loss = LabelLossKind::cross_entropy;
  bool round_labels = true;  ///< Whether the paper WGAN's outputs are rounded.
  /// How often a step updates the discriminator and the labeler before it updates the other
  /// networks once. 0 updates all of them together, which a private stage cannot do.
  int discriminator_updates = 0;

  // The paper's CausalGAN.
  AdversarialLoss adversarial_loss = AdversarialLoss::non_saturating;
  LabelInput label_input = LabelInput::logits;
  bool label_noise = true;

  // CausalBEGAN.
  int code_size = 64;
  Margin image_margin = {.rate = 1e-3};
  Margin label_margin = {.rate = 8e-5};
  Margin third_margin = {.rate = 1e-2};
  bool has_third_margin = true;  ///< without it, c3 is 1
  bool decoder_reads_labels = false;
  double labeler_noise = 0;  ///< the deviation of what is added to the labeler's pixels
  double variety_weight = 0;
  double variety_limit = 0.25;

  /// Further options of a model, in a struct that its own files define. See `own`.
  std::map<std::type_index, std::any> own_options = {};

  int image_height = 0;  ///< 0 stands for `image_size`, which is the width.
  /// The share of a private run's budget for images that goes to the statistics from which the
  /// generator starts. With 0, it starts from random weights.
  double statistics_share = 0;
  bool soap = false;  ///< Whether the optimiser is SOAP, and not plain Adam.

  int height() const { return image_height > 0 ? image_height : image_size; }
  int longer_side() const { return std::max(image_size, image_height); }

  /// The struct of that type in `own_options`, which starts with its default values.
  template <typename Own>
  Own& own() {
    return std::any_cast<Own&>(own_options.try_emplace(typeid(Own), Own()).first->second);
  }
  template <typename Own>
  Own own() const {
    const auto found = own_options.find(typeid(Own));
    return found == own_options.end() ? Own() : std::any_cast<Own>(found->second);
  }

  int encoder_width() const { return discriminator_width > 0 ? discriminator_width : width; }
  /// Whether a row's gradient depends on the other rows of its slice.
  bool couples_rows() const;
};

/// The options of the editor's stage. Its images have the shape that GanOptions gives.
struct EditorOptions {
  int width = 16;  ///< channels next to the image, in the editor and in its discriminator
  int blocks = 0;  ///< residual blocks at each size below the full one
  double rate = 1.5e-3;
  double size_weight = 2.5;  ///< on the mean absolute change that an edit makes
  bool soap = true;          ///< Whether the optimiser is SOAP, and not plain Adam.
};

GanOptions gan_defaults(ImageModel model, bool paper);

}  // namespace causalgan
