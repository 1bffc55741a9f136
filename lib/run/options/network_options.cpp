#include "causalgan/run/options/network_options.h"

#include <fmt/ranges.h>

#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/training_options.h"

namespace causalgan {
namespace {

const char* preset_words(bool paper) {
  return paper ? "--preset paper" : "the default preset";
}

bool has_options(const ImageRecipe& recipe, DeclareOwnOptions declare) {
  return std::ranges::count(recipe.own_options, declare) > 0;
}

/// The shortest words for the models that have these options, such as "--model began".
std::string models_with(DeclareOwnOptions declare) {
  const std::deque<ImageRecipe>& recipes = image_recipes();
  for (const bool paper : {false, true}) {
    if (std::ranges::all_of(recipes, [&](const ImageRecipe& recipe) {
          return has_options(recipe, declare) == (recipe.defaults.paper == paper);
        }))
      return preset_words(paper);
  }
  std::vector<std::string> models;
  for (const ImageRecipe& recipe : recipes) {
    if (!has_options(recipe, declare)) continue;
    std::string words = "--model " + recipe.name;
    if (std::ranges::any_of(recipes, [&](const ImageRecipe& other) {
          return other.name == recipe.name && !has_options(other, declare);
        }))
      words += fmt::format(" with {}", preset_words(recipe.defaults.paper));
    if (std::ranges::count(models, words) == 0) models.push_back(words);
  }
  return fmt::to_string(fmt::join(models, " or "));
}

void declare_own_options(const OptionSection& shared, GanOptions& gan) {
  std::vector<DeclareOwnOptions> declared;
  for (const ImageRecipe& recipe : image_recipes()) {
    for (const DeclareOwnOptions declare : recipe.own_options) {
      if (std::ranges::count(declared, declare) > 0) continue;
      declared.push_back(declare);
      OptionSection own = shared.only({has_options(recipe_of(gan), declare), models_with(declare)});
      own.group = "Image models' own options";
      declare(own, gan);
    }
  }
}

void declare_paper_wgan(const OptionSection& section, ScmOptions& scm) {
  section.add(scm.paper_wgan, {.key = "soft", .on_resume = OnResume::fixed});
  section.add(scm.critic_updates, {.flag = "critic-updates",
                                   .key = "critic_updates",
                                   .bounds = {0, 1000},
                                   .help = "Updates of the critic alone in each step",
                                   .on_resume = OnResume::fixed_if_private});
  section.add(scm.stop_tvd,
              {.flag = "stop-tvd",
               .key = "stop_tvd",
               .bounds = {0, 1},
               .help = "Stop once the total variation distance between the generated labels and "
                       "the data's is below this. 0 switches that off, and so does giving the "
                       "controller's steps",
               .on_resume = OnResume::stays_on_after_stage});
  section.add(scm.stop_after, {.flag = "stop-after",
                               .key = "stop_after",
                               .bounds = {0, 1e12},
                               .help = "The first step at which --stop-tvd may end the stage",
                               .only_for = {{scm.stop_tvd > 0, "a --stop-tvd above 0"}}});
}

}  // namespace

Condition trains_scm(const RunOptions& run) {
  return {run.scm_run.empty(), "runs that train their own controller",
          "Leave it out, or leave out --controller."};
}

void declare_scm_options(OptionList& list, RunOptions& run) {
  ScmOptions& scm = run.scm;
  OptionSection section{list, "Controller", "options.controller.", kScmStage};
  if (run.images) section.only_for = {trains_scm(run)};
  section.add(
      scm.loss, {{"hybrid", ScmLoss::hybrid}, {"wgan-gp", ScmLoss::wgan_gp}},
      {.flag = "controller-loss",
       .key = "loss",
       .help = "With hybrid, each node gets a regression. With wgan-gp, the paper's networks "
               "learn binary nodes from a critic with a gradient penalty",
       .on_resume = OnResume::fixed});
  section.add(
      scm.fits_exactly,
      {.flag = "refit",
       .key = "refit",
       .help = "Fit the regressions exactly. Without that, they learn from batches, and the "
               "run keeps no rows and has no intervals (default: on without privacy)",
       .on_resume = OnResume::fixed_after_stage,
       .negatable = true});
  section.add(scm.replicates,
              {.flag = "replicates",
               .key = "replicates",
               .bounds = {0, 10'000},
               .help = "Repeated fits, which give the answers their 95% intervals; 0 for none "
                       "(default: 200, or fewer if they would take over a minute)",
               .on_resume = OnResume::fixed_after_stage,
               .common = true});

  section.group = kPaperScmGroup;
  section.add(
      scm.step,
      {{"auto", ScmStep::automatic}, {"fused", ScmStep::fused}, {"autograd", ScmStep::autograd}},
      {.flag = "controller-impl",
       .key = "step",
       .help = "Which of two equivalent implementations computes a step; auto takes the "
               "faster fused one on the CPU"});
  const auto add_size = [&](int& size, const char* flag, const char* key, Bounds bounds,
                            const char* help) {
    section.add(
        size,
        {.flag = flag, .key = key, .bounds = bounds, .help = help, .on_resume = OnResume::fixed});
  };
  add_size(scm.node_layers, "node-layers", "node_layers", {0, 64},
           "Hidden layers of each node's mechanism");
  add_size(scm.node_width, "node-width", "node_width", {1, 4096},
           "Units in each hidden layer of a mechanism");
  add_size(scm.critic_layers, "critic-layers", "critic_layers", {0, 64},
           "Hidden layers of the critic, which tells generated rows from real ones");
  add_size(scm.critic_width, "critic-width", "critic_width", {1, 4096},
           "Units in each hidden layer of the critic");
  section.add(scm.rate, {.flag = "controller-rate",
                         .key = "rate",
                         .bounds = {0, 1e12},
                         .help = "Learning rate of the mechanisms"});
  section.add(scm.critic_rate, {.flag = "critic-rate",
                                .key = "critic_rate",
                                .bounds = {0, 1e12},
                                .help = "Learning rate of the critic"});
  section.add(scm.penalty_weight, {.flag = "penalty-weight",
                                   .key = "penalty_weight",
                                   .bounds = {0, 1e12},
                                   .help = "Weight of the penalty on the critic's gradient"});
  declare_paper_wgan(section.only({scm.paper_wgan, "--preset paper or --controller-loss wgan-gp"}),
                     scm);
}

void declare_image_options(OptionList& list, RunOptions& run) {
  GanOptions& gan = run.gan;
  const OptionSection section{list, "Image models", "options.gan.", kImageStage, run.images};
  Choices<ImageModel> models;
  std::vector<std::string> titles;
  for (const ImageRecipe& recipe : image_recipes()) {
    if (std::ranges::count(models, std::pair(recipe.name, recipe.defaults.model)) > 0) continue;
    models.emplace_back(recipe.name, recipe.defaults.model);
    titles.push_back(fmt::format("{} is {}", recipe.name, recipe.title));
  }
  section.add(gan.model, models,
              {.flag = "model",
               .key = "model",
               .help = fmt::format(
                   "The image model: {}. Each model has its own defaults for the "
                   "other flags, which --dry-run --json shows. Under --preset paper, "
                   "and with --dp-noise or --clip in place of a budget, the default is dcgan",
                   fmt::join(titles, ", ")),
               .on_resume = OnResume::fixed,
               .common = true});
  section.add(gan.paper, {.key = "paper", .on_resume = OnResume::fixed});
  section.add(gan.width, {.flag = "width",
                          .key = "width",
                          .bounds = {1, 1024},
                          .help = "The size of the networks, as the channels of their layers next "
                                  "to the image",
                          .on_resume = OnResume::fixed,
                          .common = true});
  section.add(gan.discriminator_width,
              {.flag = "discriminator-width",
               .key = "discriminator_width",
               .bounds = {1, 1024, kZeroIsUnset},
               .help = "The width of the discriminator and the labelers (default: --width)",
               .on_resume = OnResume::fixed});
  section.add(gan.noise_size, {.flag = "noise-size",
                               .key = "noise_size",
                               .bounds = {1, 4096},
                               .help = "How many random values the generator reads for an image",
                               .on_resume = OnResume::fixed});
  section.add(gan.generator_rate, {.flag = "generator-rate",
                                   .key = "generator_rate",
                                   .bounds = {0, 1e12},
                                   .help = "Learning rate of the generator"});
  section.add(gan.discriminator_rate,
              {.flag = "discriminator-rate",
               .key = "discriminator_rate",
               .bounds = {0, 1e12},
               .help = "Learning rate of the discriminator and the labelers"});
  section.add(gan.soap, {.key = "soap", .on_resume = OnResume::fixed});
  section.add(gan.beta1, {.flag = "adam-beta1",
                          .key = "beta1",
                          .bounds = {0, 0.99999},
                          .help = "The momentum of the Adam optimiser"});
  section.add(gan.beta2, {.flag = "adam-beta2",
                          .key = "beta2",
                          .bounds = {0, 0.99999},
                          .help = "The decay of Adam's mean of squared gradients"});
  section.add(gan.halving_steps, {.flag = "halve-rates-every",
                                  .key = "halving_steps",
                                  .bounds = {0, 1e12},
                                  .help = "Halve the learning rates after every this many steps; 0 "
                                          "for never"});
  const OptionSection of_labeler = section.only(
      {gan.model != ImageModel::modulated || !run.privacy.is_on(), "models with a labeler",
       "A private run of the default model has none. Leave it out, or pass --model dcgan."});
  of_labeler.add(gan.label_loss,
                 {{"cross-entropy", LabelLossKind::cross_entropy},
                  {"swapped", LabelLossKind::swapped},
                  {"squared", LabelLossKind::squared},
                  {"absolute", LabelLossKind::absolute}},
                 {.flag = "label-loss",
                  .key = "label_loss",
                  .help = "How a labeler's reading of a binary node is scored"});
  of_labeler.add(gan.labeler_weight,
                 {.flag = "labeler-weight",
                  .key = "labeler_weight",
                  .bounds = {0, 1e12},
                  .help = "How strongly generated images are made to show their labels"});
  section.add(gan.ema_decay,
              {.flag = "average-decay",
               .key = "average_decay",
               .bounds = {0, 1},
               .help = "Samples come from a moving average of the generator with this decay; 0 for "
                       "no average",
               .on_resume = OnResume::stays_off});
  declare_own_options(section, gan);
}

void declare_editor_options(OptionList& list, RunOptions& run) {
  const OptionSection section{list, "Editor", "options.", kEditorStage, run.images};
  section.add(run.has_editor,
              {.flag = "editor",
               .key = "has_editor",
               .help = "Also train the editor, which gives the counterfactuals of real pictures. "
                       "With --resume, add it to a run that has none",
               .on_resume = OnResume::fixed,
               .common = true});
  section.add(run.editor_stage.steps,
              {.flag = "editor-steps",
               .key = "editor_stage.steps",
               .bounds = {1, kMostSteps, kZeroIsUnset},
               .help = fmt::format("Steps of the editor's stage, which this flag switches on "
                                   "(default: {} on CPUs, and more on GPUs)",
                                   RunOptions().editor_stage.default_steps),
               .excludes = {"plan-minutes"},
               .common = true});
  const OptionSection own = section.only({run.has_editor, "runs with --editor"});
  own.add(run.editor.width,
          {.flag = "editor-width",
           .key = "editor.width",
           .bounds = {1, 1024},
           .help = "The size of the editor and of its discriminator, as the channels of their "
                   "layers next to the picture",
           .on_resume = OnResume::fixed});
  own.add(run.editor.blocks,
          {.flag = "editor-blocks",
           .key = "editor.blocks",
           .bounds = {0, 16},
           .help = "Residual blocks at each size, which make both networks deeper and slower",
           .on_resume = OnResume::fixed});
  own.add(run.editor.rate,
          {.flag = "editor-rate",
           .key = "editor.rate",
           .bounds = {1e-12, 1},
           .help = "Learning rate of the editor. Its discriminator has 1.5 times as much"});
  own.add(run.editor.soap, {.key = "editor.soap", .on_resume = OnResume::fixed});
  own.add(run.editor.size_weight,
          {.flag = "edit-cost",
           .key = "editor.size_weight",
           .bounds = {0, 1e6},
           .help = "How strongly edits are kept small. With a lower cost they show "
                   "the new labels more plainly, and change more besides"});
}

}  // namespace causalgan
