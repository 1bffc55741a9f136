#include "causalgan/image/gan/causal_began.h"
#include "causalgan/image/gan/networks.h"
#include "causalgan/image/gan/recipe_parts.h"

namespace causalgan {
namespace {

std::vector<NamedNetwork> began_networks(const GanOptions& options, int label_features) {
  const int width = options.encoder_width();
  const int decoded = options.code_size + (options.decoder_reads_labels ? label_features : 0);
  return {
      {"generator", assemble_generator(options, label_features)},
      {"discriminator", assemble_network(options, {{"encoder.", width, options.code_size, false}},
                                         {{"decoder.", width, decoded, false}})},
      {"labeler", make_encoder(options, width, label_features)}};
}

void declare_margin(const OptionSection& section, Margin& margin, const std::string& name,
                    const std::string& symbol, const std::string& ratio,
                    const std::vector<Condition>& only_for = {}) {
  section.add(margin.ratio, {.flag = name + "-ratio",
                             .key = name + "_margin.ratio",
                             .bounds = {0, 1e12},
                             .help = "The margin " + symbol + " steers " + ratio + " towards this",
                             .only_for = only_for});
  section.add(margin.rate, {.flag = name + "-margin-rate",
                            .key = name + "_margin.rate",
                            .bounds = {0, 1e12},
                            .help = "How fast the margin " + symbol + " moves",
                            .only_for = only_for});
}

void declare_began(const OptionSection& section, GanOptions& options) {
  section.add(options.code_size,
              {.flag = "code-size",
               .key = "code_size",
               .bounds = {1, 4096},
               .help = "Values in the code of the discriminator, which is an autoencoder",
               .on_resume = OnResume::fixed});
  declare_margin(section, options.image_margin, "image", "c1",
                 "the ratio of the autoencoder's errors on generated and on real images");
  declare_margin(section, options.label_margin, "label", "c2",
                 "the ratio of the labeler's losses on generated and on real images");
  declare_margin(section, options.third_margin, "third", "c3",
                 "the ratio of how far c2 and c1 are from their aims",
                 {{options.has_third_margin, "runs with the third margin"}});
  section.add(options.has_third_margin,
              {.flag = "third-margin",
               .key = "has_third_margin",
               .help = "Let c3, the weight of the generator's label loss, move instead of holding "
                       "it at 1",
               .negatable = true});
  section.add(options.decoder_reads_labels,
              {.flag = "decoder-labels",
               .key = "decoder_reads_labels",
               .help = "Let the autoencoder's decoder read the labels",
               .on_resume = OnResume::fixed,
               .negatable = true});
  section.add(options.labeler_noise,
              {.flag = "labeler-noise",
               .key = "labeler_noise",
               .bounds = {0, 100},
               .help = "The deviation of noise added to the labeler's pixels, which span -1 to 1"});
  section.add(options.variety_weight,
              {.flag = "variety-weight",
               .key = "variety_weight",
               .bounds = {0, 1e12},
               .help = "How strongly images with the same labels are made to differ"});
  section.add(options.variety_limit,
              {.flag = "variety-limit",
               .key = "variety_limit",
               .bounds = {0, 2},
               .help = "The mean difference in pixels beyond which variety earns no more reward",
               .only_for = {{options.variety_weight > 0, "a --variety-weight above 0"}}});
}

}  // namespace

ImageRecipe causal_began_recipe() {
  GanOptions defaults;
  defaults.noise_size = defaults.code_size = 32;
  defaults.generator_rate = defaults.discriminator_rate = 7e-4;
  defaults.beta1 = 0.5;
  defaults.penalty_weight = defaults.anti_labeler_weight = 0;
  defaults.labeler_weight = 0.1;
  defaults.image_margin = {.ratio = 0.75, .rate = 3e-3};
  defaults.third_margin.rate = 0.3;
  defaults.decoder_reads_labels = true;
  defaults.labeler_noise = 0.5;
  defaults.variety_weight = 0.3;
  return {.name = "began",
          .title = "CausalBEGAN",
          .defaults = defaults,
          .own_options = {declare_altered_share, declare_began},
          .make_networks = began_networks,
          .make_objective = construct_objective<CausalBegan>,
          .batch_size = 32,
          .demo_steps = 4500,
          .why_not_private = ""};
}

ImageRecipe paper_began_recipe() {
  GanOptions defaults = paper_model_defaults();
  defaults.width = 128;
  defaults.generator_rate = defaults.discriminator_rate = 8e-5;
  defaults.beta1 = 0.9;
  defaults.halving_steps = 100'000;
  defaults.anti_labeler_weight = 0;
  defaults.label_loss = LabelLossKind::squared;
  return {.name = "began",
          .title = "CausalBEGAN",
          .defaults = defaults,
          .own_options = {declare_label_rounding, declare_began},
          .make_networks = began_networks,
          .make_objective = construct_objective<CausalBegan>,
          .architecture = paper_began_architecture(),
          .batch_size = 16,
          .steps = 250'000,
          .why_not_private = "the margins are steered by the exact losses of real rows",
          .floats_per_width = 16,
          .binary_feature = [](float value, const GanOptions& /*options*/,
                               const Random& /*random*/) { return value; }};
}

}  // namespace causalgan
