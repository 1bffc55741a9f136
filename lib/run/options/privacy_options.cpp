#include "causalgan/run/options/privacy_options.h"

#include "causalgan/run/options/network_options.h"
#include "causalgan/run/options/training_options.h"

namespace causalgan {

void declare_privacy_options(OptionList& list, RunOptions& run) {
  PrivacyOptions& privacy = run.privacy;
  const OptionSection section{list, "Privacy", "options.privacy."};
  section.add(privacy.epsilon,
              {.flag = "dp-epsilon",
               .key = "epsilon",
               .bounds = {1e-9, 1e9, kZeroIsUnset},
               .help = "Train with differential privacy, within this budget for the whole run. "
                       "Private runs have other defaults, which --dry-run shows",
               .common = true});
  section.add(privacy.noise, {.flag = "dp-noise",
                              .key = "noise",
                              .bounds = {kLeastNoise, kMostNoise, kZeroIsUnset},
                              .help = "The deviation of the noise, in clipping norms (default: the "
                                      "least that keeps the budget)"});
  section.add(privacy.clip,
              {.flag = "clip",
               .key = "clip",
               .bounds = {1e-12, 1e12, kZeroIsUnset},
               .help = "Cut each row's gradient down to this norm. That alone gives no privacy",
               .excludes = {"dp-clip"}});
  section.add(
      privacy.clip,
      {.flag = "dp-clip",
       .bounds = {1e-12, 1e12, kZeroIsUnset},
       .help = "The norm that a private run cuts each row's gradient down to (default: 1)",
       .only_for = {
           {privacy.adds_noise(), "runs with noise",
            "Add --dp-epsilon or --dp-noise, or use --clip, which makes no claim of privacy."}}});

  OptionSection if_private = section.only(
      {privacy.is_on(), "private runs",
       "Flags of its kind do not switch privacy on: add --dp-epsilon, or --dp-noise."});
  const Condition has_noise{privacy.adds_noise(), "runs with noise"};
  if_private.add(privacy.delta,
                 {.flag = "dp-delta",
                  .key = "delta",
                  .bounds = {1e-100, 0.999, kZeroIsUnset},
                  .help = "The delta of the guarantee (default: the largest power of ten below 1 / "
                          "rows, and at most 1e-5)",
                  .only_for = {has_noise}});
  if_private.add(privacy.accountant, accountant_choices(),
                 {.flag = "dp-accountant",
                  .key = "accountant",
                  .help = "The method that works out epsilon; prv gives the tighter bound",
                  .only_for = {has_noise}});
  if_private.add(privacy.insecure_seed,
                 {.flag = "dp-insecure-seed",
                  .key = "insecure_seed",
                  .help = "For tests: draw the noise and the batches from this seed. The run is "
                          "then NOT PRIVATE",
                  .on_resume = OnResume::fixed});
  if_private.add(privacy.revision, {.key = "revision", .bounds = {1, 3}});
  if_private.key_prefix = "options.";
  if_private.add(run.decimal_mark,
                 {{"unstated", DecimalMark::unstated},
                  {"point", DecimalMark::point},
                  {"comma", DecimalMark::comma}},
                 {.flag = "decimal-mark",
                  .key = "decimal_mark",
                  .help = "Whether the table's 1,250 means 1250 (point) or 1.25 (comma). A private "
                          "run cannot tell that from other rows"});
  const Condition has_budget{privacy.epsilon > 0, "runs with --dp-epsilon"};
  if_private.add(
      run.scm.table_cells,
      {.flag = "dp-table-cells",
       .key = "controller.table_cells",
       .bounds = {0, 65536},
       .help =
           "Learn a node from noisy counts if it and its parents have at most this "
           "many combinations of levels; 0 leaves all nodes to DP-SGD (default: chosen from the "
           "rows and the budget)",
       .on_resume = OnResume::fixed,
       .only_for = {has_budget, trains_scm(run), {!run.scm.paper_wgan, "the default controller"}}});
  if_private.add(run.scm.is_released, {.key = "controller.counts_every_node"});
  if_private.key_prefix = "options.privacy.";
  if_private.is_offered = run.images;
  if_private.add(privacy.scm_share,
                 {.flag = "dp-controller-share",
                  .key = "controller_share",
                  .bounds = {0.001, 0.98},
                  .help = "The share of --dp-epsilon that the controller would spend on its own",
                  .only_for = {trains_scm(run),
                               {privacy.epsilon > 0 && privacy.noise == 0,
                                "runs with --dp-epsilon and without --dp-noise"}}});
  if_private.key_prefix = "options.gan.";
  if_private.stage = kImageStage;
  if_private.add(run.gan.discriminator_updates,
                 {.flag = "dp-updates",
                  .key = "discriminator_updates",
                  .bounds = {1, 1000, kZeroIsUnset},
                  .help = "Noisy updates of the discriminator in each image step",
                  .on_resume = OnResume::fixed_if_private});
  if_private.add(run.gan.statistics_share,
                 {.flag = "dp-statistics-share",
                  .key = "statistics_share",
                  .bounds = {0, 0.95},
                  .help = "The share of the pictures' budget for the noisy statistics that the "
                          "generator starts from; 0 starts it from random weights",
                  .on_resume = OnResume::fixed,
                  .only_for = {has_budget}});
  if_private.key_prefix = "options.start_stage.";
  if_private.stage = kStartStage;
  if_private.add(
      run.start_stage.steps,
      {.flag = "dp-start-steps",
       .key = "steps",
       .bounds = {1, kMostSteps, kZeroIsUnset},
       .help = "Steps in which the generator learns from those statistics, which cost no "
               "privacy (default: chosen from --steps)",
       .on_resume = OnResume::fixed_after_stage,
       .only_for = {{run.gan.statistics_share > 0, "runs that start from statistics"}}});
}

Choices<Accountant> accountant_choices() {
  return {{"prv", Accountant::prv}, {"rdp", Accountant::rdp}};
}

}  // namespace causalgan
