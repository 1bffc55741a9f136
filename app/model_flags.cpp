#include "model_flags.h"
#include "core/error.h"
#include "flags.h"

namespace causalgan::app {
namespace {

void add_controller_flags(CLI::App& command, ControllerOptions& options) {
  command.option_defaults()->group("Controller");
  add_choice(command, "--controller-loss", options.loss,
             {{"hybrid", ControllerLoss::hybrid}, {"wgan-gp", ControllerLoss::wgan_gp}},
             "Critic + likelihood, or the critic alone (default: hybrid)");
  add_choice(command, "--controller-impl", options.step,
             {{"auto", ControllerStep::automatic},
              {"fused", ControllerStep::fused},
              {"autograd", ControllerStep::autograd}},
             "The step's implementation (default: fused on the CPU)");
  add_number(command, "--node-width", options.node_width, 1, 4096,
             "Hidden units in a mechanism's layers");
  add_number(command, "--critic-width", options.critic_width, 1, 4096,
             "Hidden units in the critic's layers");
  add_number(command, "--node-layers", options.node_layers, 0, 64, "Hidden layers of a mechanism");
  add_number(command, "--critic-layers", options.critic_layers, 0, 64,
             "Hidden layers of the critic");
  add_number(command, "--controller-rate", options.rate, 1e-12, 1e12,
             "The mechanisms' learning rate (default: suits the loss)");
  add_number(command, "--critic-rate", options.critic_rate, 0, 1e12, "The critic's learning rate");
  add_number(command, "--penalty-weight", options.penalty_weight, 0, 1e12,
             "Weight of the gradient penalty");
  add_number(command, "--likelihood-weight", options.likelihood_weight, 0, 1e12,
             "Weight of the likelihood in the hybrid loss");

  command.option_defaults()->group("Controller with --preset paper");
  constexpr ControllerOptions kPaper = paper_controller_options();
  add_number(command, "--critic-updates", options.critic_updates, 0, 1000,
             "Updates of the critic alone in each step")
      ->default_str(fmt::to_string(kPaper.critic_updates));
  add_number(command, "--stop-tvd", options.stop_tvd, 0, 1,
             "Stop once the TVD is below this; 0, or a number of steps, switches that off")
      ->default_str(fmt::to_string(kPaper.stop_tvd));
  add_number(command, "--stop-after", options.stop_after, 0, 1e12, "But not before this step");
}

void add_gan_flags(CLI::App& command, GanOptions& options) {
  command.option_defaults()->group("Image GAN");
  add_choice(command, "--model", options.model,
             {{"dcgan", ImageModel::dcgan}, {"began", ImageModel::began}},
             "CausalGAN, whose defaults are shown here, or CausalBEGAN");
  add_number(command, "--width", options.width, 1, 1024,
             "Channels of the layers next to the image");
  add_number(command, "--discriminator-width", options.discriminator_width, 1, 1024,
             "The same for all networks but the generator (default: --width)");
  add_number(command, "--noise-size", options.noise_size, 1, 4096, "Noise values for each image");
  add_number(command, "--generator-rate", options.generator_rate, 0, 1e12,
             "The generator's learning rate");
  add_number(command, "--discriminator-rate", options.discriminator_rate, 0, 1e12,
             "That of the discriminator and the labelers");
  add_number(command, "--adam-beta1", options.beta1, 0, 0.99999, "Adam's momentum (default: 0)");
  add_number(command, "--adam-beta2", options.beta2, 0, 0.99999,
             "The decay of Adam's second moment");
  add_number(command, "--halve-rates-every", options.halving_steps, 0, 1e12,
             "Steps after which the rates halve (default: never)");
  add_choice(command, "--label-loss", options.label_loss,
             {{"cross-entropy", LabelLossKind::cross_entropy},
              {"swapped", LabelLossKind::swapped},
              {"squared", LabelLossKind::squared},
              {"absolute", LabelLossKind::absolute}},
             "For binary nodes (default: cross-entropy)");
  command.add_flag("--round-labels,!--no-round-labels", options.round_labels,
                   "With --preset paper, round the controller's outputs (default: on)");
  add_number(command, "--image-penalty-weight", options.penalty_weight, 0, 1e12,
             "Weight of the discriminator's gradient penalty");
  add_number(command, "--labeler-weight", options.labeler_weight, 0, 1e12,
             "How strongly images must show their labels");
  add_number(command, "--anti-labeler-weight", options.anti_labeler_weight, 0, 1e12,
             "How strongly images of one label must vary, at first");
  add_number(command, "--anti-labeler-decay", options.anti_labeler_decay, 1e-9, 1e12,
             "Steps in which that weight falls by a factor of e");
  add_number(command, "--altered-share", options.altered_share, 0, 0.9,
             "Share of generated rows with one label redrawn, to practise unseen combinations");
  add_number(command, "--average-decay", options.average_decay, 0, 1,
             "Of the generator's moving average; 0 for none");
}

void add_paper_gan_flags(CLI::App& command, GanOptions& options) {
  command.option_defaults()->group("CausalGAN with --preset paper");
  add_choice(command, "--adversarial-loss", options.adversarial_loss,
             {{"non-saturating", AdversarialLoss::non_saturating},
              {"minimax", AdversarialLoss::minimax},
              {"both", AdversarialLoss::both}},
             "The generator's (default: non-saturating)");
  add_choice(command, "--label-input", options.label_input,
             {{"logits", LabelInput::logits}, {"labels", LabelInput::labels}},
             "The form in which the generator reads labels (default: logits)");
  command.add_flag("--label-noise,!--no-label-noise", options.label_noise,
                   "Blur the generator's labels around 0.3 and 0.7 (default: on)");
}

void add_began_flags(CLI::App& command, GanOptions& options) {
  command.option_defaults()->group("CausalBEGAN");
  add_number(command, "--code-size", options.code_size, 1, 4096,
             "Values in the autoencoder's code");
  const auto add_margin = [&](const std::string& name, Margin& margin, const std::string& ratio) {
    add_number(command, "--" + name + "-ratio", margin.ratio, 0, 1e12, "The aim for " + ratio);
    add_number(command, "--" + name + "-margin-rate", margin.rate, 0, 1e12,
               "How fast its margin moves");
  };
  add_margin("image", options.image_margin, "L(fake) / L(real), which c1 steers");
  add_margin("label", options.label_margin, "S(fake) / S(real), which c2 steers");
  add_margin("third", options.third_margin, "relu(b2) / relu(b1), which c3 steers");
  command.add_flag("--third-margin,!--no-third-margin", options.has_third_margin,
                   "Without it, c3 is always 1 (default: on)");
  command.add_flag("--decoder-labels,!--no-decoder-labels", options.decoder_reads_labels,
                   "The autoencoder's decoder reads the labels (default: on)");
  add_number(command, "--labeler-noise", options.labeler_noise, 0, 100,
             "The deviation of noise on the labeler's pixels, which span -1 to 1");
  add_number(command, "--variety-weight", options.variety_weight, 0, 1e12,
             "How strongly images with equal labels must differ");
  add_number(command, "--variety-limit", options.variety_limit, 0, 2,
             "The mean difference of their pixels that is enough");
}

bool is_given(const CLI::App& command, const char* flag) {
  const CLI::Option* option = command.get_option_no_throw(flag);
  return option != nullptr && option->count() > 0;
}

void refuse_unless(bool applies, const CLI::App& command, std::initializer_list<const char*> flags,
                   std::string_view scope) {
  for (const char* flag : flags) {
    if (!applies && is_given(command, flag)) throw InputError("{} applies only to {}", flag, scope);
  }
}

void require_own_flags(const CLI::App& command, const RunOptions& options) {
  const bool paper = options.preset == Preset::paper;
  const bool began = options.gan.model == ImageModel::began;
  refuse_unless(paper, command,
                {"--critic-updates", "--stop-tvd", "--stop-after", "--round-labels"},
                "--preset paper");
  refuse_unless(!paper, command,
                {"--likelihood-weight", "--image-penalty-weight", "--altered-share"},
                "the default preset");
  refuse_unless(!options.privacy.is_on(), command, {"--image-penalty-weight"},
                "runs without privacy");
  refuse_unless(!began, command,
                {"--image-penalty-weight", "--anti-labeler-weight", "--anti-labeler-decay"},
                "--model dcgan");
  refuse_unless(paper && !began, command, {"--adversarial-loss", "--label-input", "--label-noise"},
                "--model dcgan with --preset paper");
  refuse_unless(began, command,
                {"--code-size", "--image-ratio", "--image-margin-rate", "--label-ratio",
                 "--label-margin-rate", "--third-ratio", "--third-margin-rate", "--third-margin",
                 "--decoder-labels", "--labeler-noise", "--variety-weight", "--variety-limit"},
                "--model began");
  if (paper && options.controller.loss == ControllerLoss::hybrid &&
      options.controller_run.empty()) {
    throw InputError(
        "--controller-loss hybrid needs a likelihood, which the controller of --preset paper "
        "lacks");
  }
  if (options.gan.label_loss == LabelLossKind::swapped && (!paper || began)) {
    throw InputError("--label-loss swapped applies only to --model dcgan with --preset paper");
  }
}

}  // namespace

void add_model_flags(CLI::App& command, RunOptions& options) {
  add_controller_flags(command, options.controller);
  if (!options.images) return;
  add_gan_flags(command, options.gan);
  add_paper_gan_flags(command, options.gan);
  // So that the help shows CausalBEGAN's own defaults.
  const GanOptions before =
      std::exchange(options.gan, gan_defaults(ImageModel::began, /*paper=*/false));
  add_began_flags(command, options.gan);
  options.gan = before;
}

void settle_model_flags(const CLI::App& command, RunOptions& options) {
  require_own_flags(command, options);
  const bool counted = options.images
                           ? is_given(command, "--controller-steps")
                           : is_given(command, "--steps") || is_given(command, "--epochs");
  if (counted && !is_given(command, "--stop-tvd")) options.controller.stop_tvd = 0;
}

}  // namespace causalgan::app
