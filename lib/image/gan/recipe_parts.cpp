#include "causalgan/image/gan/recipe_parts.h"

#include "causalgan/image/gan/networks.h"

namespace causalgan {

GanOptions paper_model_defaults() {
  GanOptions options{.image_size = 64, .paper = true};
  options.penalty_weight = options.altered_share = options.ema_decay = 0;
  options.labeler_weight = 1;
  options.beta2 = 0.999;
  return options;
}

std::vector<NamedNetwork> causal_gan_networks(const GanOptions& options, int label_features,
                                              int anti_labeler_width) {
  const int width = options.encoder_width();
  std::vector<NamedNetwork> networks = {
      {"generator", assemble_generator(options, label_features)},
      {"discriminator", assemble_network(options, {{"", width, 1, true}}, {})},
      {"labeler", make_encoder(options, width, label_features)}};
  if (options.anti_labeler_weight > 0)
    networks.push_back({"anti_labeler", make_encoder(options, anti_labeler_width, label_features)});
  return networks;
}

void declare_image_penalty(const OptionSection& section, GanOptions& options) {
  section.add(options.penalty_weight,
              {.flag = "image-penalty-weight",
               .key = "penalty_weight",
               .bounds = {0, 1e12},
               .help = "Weight of the penalty on the discriminator's gradient",
               .only_for = {{options.discriminator_updates == 0, "runs without privacy"}}});
}

void declare_altered_share(const OptionSection& section, GanOptions& options) {
  section.add(options.altered_share,
              {.flag = "altered-share",
               .key = "altered_share",
               .bounds = {0, 0.9},
               .help = "The share of generated rows in which one label is redrawn at random, so "
                       "that the generator practises combinations that the data lacks"});
}

void declare_anti_labeler(const OptionSection& section, GanOptions& options) {
  section.add(options.anti_labeler_weight,
              {.flag = "anti-labeler-weight",
               .key = "anti_labeler_weight",
               .bounds = {0, 1e12},
               .help = "How strongly images with the same labels are made to vary at the start; 0 "
                       "leaves out the anti-labeler, the network that does this",
               .on_resume = OnResume::stays_off});
  section.add(options.anti_labeler_decay,
              {.flag = "anti-labeler-decay",
               .key = "anti_labeler_decay",
               .bounds = {1e-9, 1e12},
               .help = "Steps in which the anti-labeler's weight falls by a factor of e",
               .only_for = {{options.anti_labeler_weight > 0, "runs with an anti-labeler"}}});
}

void declare_label_rounding(const OptionSection& section, GanOptions& options) {
  section.add(options.round_labels,
              {.flag = "round-labels",
               .key = "round_labels",
               .help = "Round the controller's outputs to 0 or 1 before the generator reads them",
               .negatable = true});
}

}  // namespace causalgan
