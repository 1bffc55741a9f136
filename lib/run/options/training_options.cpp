#include "causalgan/run/options/training_options.h"

#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/dataset_options.h"
#include "causalgan/run/options/network_options.h"

namespace causalgan {
namespace {

Window parse_window(const OptionValue& value) {
  const std::vector<std::string> ends = split(to_text(value), ',');
  const double low = parse_number(ends.front()).value_or(NAN);
  const double high = parse_number(ends.back()).value_or(NAN);
  if (ends.size() != 2 || !(low < high)) {
    throw InputError(R"(expected LO,HI with LO below HI, as in 0,4095, not "{}")", to_text(value));
  }
  return {low, high, Window::Scope::all};
}

/// The width, and the height or 0 for a square.
std::pair<int, int> parse_image_size(const OptionValue& value) {
  const std::vector<std::string> parts = split(to_lower(to_text(value)), 'x');
  std::vector<int> sides;
  for (const std::string& part : parts) {
    const double side = parse_number(part).value_or(0);
    if (side >= kSmallestImage && side <= kLargestImage && side == std::floor(side))
      sides.push_back(static_cast<int>(side));
  }
  if (sides.size() != parts.size() || sides.size() > 2) {
    throw InputError(R"(expected a whole number from {} to {}, or two as WIDTHxHEIGHT, not "{}")",
                     kSmallestImage, kLargestImage, to_text(value));
  }
  return {sides.front(), sides.back() == sides.front() ? 0 : sides.back()};
}

void declare_image_size(const OptionSection& section, GanOptions& gan) {
  Option both_sides{{.flag = "image-size",
                     .placeholder = "N|WxH",
                     .help = "The side of the images in pixels, or their width and height, as in "
                             "256x192 (default: the data's own shape, up to 64)",
                     .on_resume = OnResume::fixed,
                     .require =
                         [](const OptionValue& value) {
                           if (!to_text(value).empty()) parse_image_size(value);
                         },
                     .common = true}};
  both_sides.get = [&gan] {
    if (gan.image_size == 0) return std::string();
    return gan.image_height > 0 ? fmt::format("{}x{}", gan.image_size, gan.image_height)
                                : fmt::to_string(gan.image_size);
  };
  both_sides.set = [&gan](const OptionValue& value) {
    std::tie(gan.image_size, gan.image_height) = parse_image_size(value);
  };
  section.add(both_sides);
  constexpr Bounds kSides = {kSmallestImage, kLargestImage, kZeroIsUnset};
  section.add(gan.image_size, {.key = "gan.image_size", .bounds = kSides});
  section.add(gan.image_height, {.key = "gan.image_height", .bounds = kSides});
}

void declare_input(OptionList& list, RunOptions& run) {
  const OptionSection input{list, "Input", "options."};
  input.add(run.images, {.key = "images"});
  input.add(run.infers_traits, {.key = "infers_traits"});
  input.add(run.holds_out_by_name, {.key = "holds_out_by_name"});
  input.add(run.graph,
            {.flag = "graph",
             .key = "graph",
             .placeholder = "G",
             .help = "The causal graph: a file, or a built-in graph such as big_causal_graph",
             .common = true});
  input.add(run.data, {.flag = "data",
                       .key = "data",
                       .placeholder = "D",
                       .help = "A dataset's folder or archive, a table of labels, or the word demo",
                       .common = true});
  input.add(run.nodes, {.flag = "node",
                        .key = "nodes",
                        .placeholder = "NAME:KIND[:...]",
                        .help = "Declare the kind of a node, as in age:continuous:0,100, "
                                "size:categorical:S,M,L, visits:count or cost:continuous:mass=0",
                        .common = true});
  input.add(run.image_node, {.flag = "image-node",
                             .key = "image_node",
                             .placeholder = "NAME",
                             .help = "The node of the graph that stands for the image. The image "
                                     "then depends only on that node's parents"});
  input.add(
      run.missing,
      {{"error", Missing::error},
       {"drop", Missing::drop},
       {"level", Missing::level},
       {"model", Missing::model}},
      {.flag = "missing",
       .key = "missing",
       .help = "What to do about a missing value: stop, leave its row out, treat it as one more "
               "level of its node, or model it from the rest of its row",
       .common = true});
  input.add(run.holdout,
            {.flag = "holdout",
             .key = "holdout",
             .bounds = {0, 0.999},
             .placeholder = "F",
             .help = "The share of the rows to keep from training (default: what "
                     "the dataset's own split says, or else a few of 1,000 or more pictures)"});
  input.add(run.group_by, {.flag = "group-by",
                           .key = "group_by",
                           .placeholder = "COLUMN",
                           .help = "Treat rows with equal values in this column, such as a "
                                   "patient's, as one unit for intervals, --holdout and privacy. "
                                   "The word none says that each row stands alone (default: a "
                                   "column of ids whose rows resemble each other)",
                           .on_resume = OnResume::fixed_if_private,
                           .common = true});
  OptionSection of_train = input;
  of_train.is_offered = run.images;
  of_train.add(run.scm_run,
               {.flag = "controller",
                .key = "controller_run",
                .placeholder = "RUN",
                .help = "Take the controller and the graph of this run, and train only the images",
                .on_resume = OnResume::fixed});
  of_train.stage = kImageStage;
  of_train.add(run.init_run,
               {.flag = "init",
                .key = "init_run",
                .placeholder = "RUN",
                .help = "Start the image networks from those of this run, which may have other "
                        "data and another graph",
                .on_resume = OnResume::fixed,
                .only_for = {{!run.privacy.is_on(), "runs without privacy",
                              "The guarantee could not cover what the other run has learnt."}}});
}

void declare_images(OptionList& list, RunOptions& run) {
  const OptionSection images{list, "Pictures", "options.", kImageStage, run.images};
  declare_image_size(images, run.gan);
  images.add(run.gan.channels,
             {.flag = "channels",
              .key = "gan.channels",
              .bounds = {1, 3, kZeroIsUnset},
              .placeholder = "1|3",
              .help = "1 for grey images and 3 for colour (default: as the data has them)",
              .on_resume = OnResume::fixed,
              .require = [](const OptionValue& value) {
                if (to_text(value) == "2") throw InputError(R"(expected 1 or 3, not "2")");
              }});
  images.add(run.crop, {.flag = "crop",
                        .key = "crop",
                        .bounds = {0, 1e5},
                        .help = "First cut a central square of this side out of each picture; 0 "
                                "for none (default: 108 for CelebA, and otherwise none)",
                        .on_resume = OnResume::fixed});
  images.add(
      run.fit,
      {{"crop", Fit::crop}, {"pad", Fit::pad}, {"stretch", Fit::stretch}, {"auto", Fit::open}},
      {.flag = "fit",
       .key = "fit",
       .help = "How a picture of another shape gets the shape of the images. With auto, nothing is "
               "cut off, except by --crop",
       .on_resume = OnResume::fixed});
  images.add(run.resize,
             {{"area", Resize::area},
              {"bilinear", Resize::bilinear},
              {"bicubic", Resize::bicubic},
              {"nearest", Resize::nearest}},
             {.flag = "resize",
              .key = "resize",
              .help = "How pixels are resampled when a picture is resized",
              .on_resume = OnResume::fixed});
  images.add(run.flip, {.flag = "flip",
                        .key = "flip",
                        .help = "Mirror half of the real pictures (default: only for CelebA)",
                        .negatable = true});
  images.add(run.skip_bad_images,
             {.flag = "skip-bad-images",
              .key = "skip_bad_images",
              .help = "Leave out rows whose picture is missing, broken or blank"});
  images.add(run.dataset.array_channels,
             {.flag = "array-channels",
              .key = "dataset.array_channels",
              .placeholder = "I|I,J,K|rgba",
              .help = "The channels of an array that become grey or red, green and blue, counted "
                      "from 0. The word rgba says that the fourth is an alpha",
              .on_resume = OnResume::fixed,
              .require = [](const OptionValue& value) {
                const std::string text = to_text(value);
                if (!text.empty() && text != kRgbaChannels) parse_array_channels(text);
              }});

  Window& window = run.window;
  Option both_ends{{.flag = "window",
                    .placeholder = "LO,HI",
                    .help = "The values that become black and white, in pictures of more than 8 "
                            "bits and in DICOM (default: one range that suits all pictures)",
                    .on_resume = OnResume::fixed,
                    .require = [](const OptionValue& value) {
                      if (!to_text(value).empty()) parse_window(value);
                    }}};
  both_ends.get = [&window] {
    return window == Window() ? "" : fmt::format("{},{}", window.low, window.high);
  };
  both_ends.set = [&window](const OptionValue& value) {
    window = to_text(value).empty() ? Window() : parse_window(value);
  };
  images.add(both_ends);
  images.add(window.low, {.key = "window.low", .bounds = {-HUGE_VAL, HUGE_VAL}});
  images.add(window.high, {.key = "window.high", .bounds = {-HUGE_VAL, HUGE_VAL}});
  using enum Window::Scope;
  images.add(window.scope,
             {{"open", open},
              {"all", all},
              {"none", none},
              {"whole", whole},
              {"real", real},
              {"hounsfield", hounsfield},
              {"unstated", unstated}},
             {.key = "window.scope"});
}

/// These flags set every stage at once.
void declare_stage(const OptionSection& section, StageOptions& stage) {
  section.add(
      stage.batch_size,
      {.flag = "batch-size",
       .key = "batch_size",
       .bounds = {1, 1e7, kZeroIsUnset},
       .help =
           "Rows in each step, over all towers together. The default grows with the number of GPUs",
       .common = true});
  section.add(stage.log_every, {.flag = "log-every",
                                .key = "log_every",
                                .bounds = {1, kMostSteps},
                                .help = "Steps between lines of metrics"});
  section.add(stage.checkpoint_every, {.flag = "checkpoint-every",
                                       .key = "checkpoint_every",
                                       .bounds = {1, kMostSteps},
                                       .help = "Steps between checkpoints"});
}

void declare_schedule(OptionList& list, RunOptions& run) {
  const OptionSection whole{list, "Run", "options."};
  whole.add(run.preset, {{"default", Preset::standard}, {"paper", Preset::paper}},
            {.flag = "preset",
             .key = "preset",
             .help = "Our models, or the paper's, whose settings then replace the defaults shown "
                     "here",
             .on_resume = OnResume::fixed,
             .common = true});
  whole.add(run.seed, {.flag = "seed",
                       .key = "seed",
                       .help = "The seed of every random value but a private run's noise",
                       .on_resume = OnResume::fixed,
                       .common = true});

  const OptionSection images{list, "Run", "options.image_stage.", kImageStage, run.images};
  images.add(run.image_stage.steps,
             {.flag = "steps",
              .key = "steps",
              .bounds = {1, kMostSteps, kZeroIsUnset},
              .help = "Steps of the image stage (default: chosen from the model and the data)",
              .common = true});
  const OptionSection labels{list, "Run", "options.controller_stage.", kScmStage};
  labels.add(run.scm_stage.steps, {.flag = run.images ? "controller-steps" : "steps",
                                   .key = "steps",
                                   .bounds = {1, kMostSteps, kZeroIsUnset},
                                   .help = "Steps of the controller's stage, if it learns from "
                                           "batches (default: chosen from the data)",
                                   .on_resume = OnResume::fixed_after_stage,
                                   .excludes = run.images ? std::vector<std::string>{"controller"}
                                                          : std::vector<std::string>(),
                                   .common = !run.images});
  declare_stage(labels, run.scm_stage);
  // These are offered to `pretrain` too, whose run.json has the same values for both stages.
  declare_stage({list, "Run", "options.image_stage.", kImageStage}, run.image_stage);
  declare_stage({list, "Run", "options.editor_stage.", kEditorStage, run.images}, run.editor_stage);
  OptionSection{list, "Run", "options.", kImageStage, run.images}.add(
      run.figures_every, {.flag = "figures-every",
                          .key = "figures_every",
                          .bounds = {0, kMostSteps},
                          .help = "Image steps between sets of the paper's figures; 0 for none"});
}

void declare_privacy(OptionList& list, RunOptions& run) {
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

void declare_invocation(OptionList& list, Invocation& now, const RunOptions& run) {
  const OptionSection section{list, "Run", "invocation."};
  section.add(now.out, {.flag = "out",
                        .placeholder = "RUN",
                        .help = "The run's folder (default: the next number under runs/)",
                        .common = true});
  section.add(now.resume, {.flag = "resume",
                           .key = "resume",
                           .help = "Continue the run in --out, or start it if there is none",
                           .common = true});
  section.add(now.dry_run, {.flag = "dry-run",
                            .help = "Check the input and print the plan, without writing anything",
                            .common = true});
  section.add(now.checkpoint, {.flag = "checkpoint",
                               .key = "checkpoint",
                               .bounds = {1, kMostSteps, kZeroIsUnset},
                               .placeholder = "STEP",
                               .help = "With --resume, go back to the checkpoint of this step. The "
                                       "same command, given again, goes on from the newest"});
  section.add(now.epochs, {.flag = "epochs",
                           .key = "epochs",
                           .bounds = {1e-9, 1e9, kZeroIsUnset},
                           .help = "Set --steps to this many passes over the data",
                           .excludes = {"steps"}});
  section.add(now.minutes, {.flag = "minutes",
                            .key = "minutes",
                            .bounds = {1e-9, 1e7, kZeroIsUnset},
                            .help = "Save and stop after training for this many minutes",
                            .common = true});
  section.add(
      now.plan_minutes,
      {.flag = "plan-minutes",
       .key = "plan_minutes",
       .bounds = {1e-3, 1e7, kZeroIsUnset},
       .help =
           "Choose the steps so that the whole run takes about this many minutes on this machine",
       .excludes = {"steps", "epochs"},
       .common = true});
  section.add(now.checkpoint_minutes,
              {.flag = "checkpoint-minutes",
               .bounds = {0, 1e7},
               .help = "The most minutes between checkpoints; 0 for no limit",
               .only_for = {{!run.privacy.is_on(), "runs without privacy"}}});

  const OptionSection images{list, "Pictures", "invocation.", kImageStage, run.images};
  images.add(now.allow_changed_images,
             {.flag = "allow-changed-pictures",
              .help = "Resume even if the pictures differ from those that the run began with",
              .only_for = {{now.resume, "--resume"}}});
  images.add(now.cache_dir,
             {.flag = "cache-dir",
              .key = "cache_dir",
              .placeholder = "DIR",
              .help = "Where decoded pictures are kept (default: ~/.cache/causalgan/packs)"});
}

void declare_machine(OptionList& list, Invocation& now, const RunOptions& run) {
  OptionSection machine{list, "Machine", "invocation."};
  machine.add(now.devices, {.flag = "devices",
                            .key = "devices",
                            .placeholder = "LIST",
                            .help = "Where to compute: auto, cpu, cuda, or a list such as "
                                    "cuda:0,cuda:1",
                            .common = true});
  machine.add(now.towers, {.flag = "towers",
                           .key = "towers",
                           .bounds = {1, 1024, kZeroIsUnset},
                           .help = "Copies of the networks in this process, each of which takes a "
                                   "part of every batch (default: chosen from the devices)"});
  machine.add(now.threads,
              {.flag = "threads",
               .key = "threads",
               .bounds = {1, 1024, kZeroIsUnset},
               .help = "CPU threads in this process (default: its share of the cores)"});
  machine.add(now.microbatches,
              {.flag = "microbatches",
               .key = "microbatches",
               .bounds = {1, 1e9},
               .help = "How many pieces a tower cuts its rows into, to save memory"});
  machine.add(now.capture, {.flag = "capture",
                            .key = "capture",
                            .help = "On GPUs, record steps as CUDA graphs and replay them",
                            .negatable = true});
  machine.add(now.fuses, {.flag = "fused-kernels",
                          .help = "Use this program's kernels, each of which replaces several of "
                                  "LibTorch's, on the GPUs on which they pass their check",
                          .negatable = true});
  machine.add(now.deterministic,
              {.flag = "deterministic",
               .help = "On GPUs, use only convolutions that give the same bits every time, so that "
                       "a resumed run ends exactly as an unbroken one. It can be slower"});
  machine.is_offered = run.images;
  machine.add(
      now.precision,
      {{"fp32", Precision::fp32}, {"tf32", Precision::tf32}, {"bf16", Precision::bf16}},
      {.flag = "precision",
       .key = "precision",
       .help = "The number format in which the image networks multiply. On GPUs the "
               "default is tf32, which uses their tensor cores, unless the run is private"});
}

}  // namespace

OptionList declare_run_options(RunOptions& options) {
  OptionList list;
  declare_input(list, options);
  declare_dataset_options(list, options);
  declare_schedule(list, options);
  declare_privacy(list, options);
  declare_images(list, options);
  declare_scm_options(list, options);
  declare_image_options(list, options);
  declare_editor_options(list, options);
  return list;
}

OptionList declare_training_options(RunOptions& options, Invocation& invocation) {
  OptionList list = declare_run_options(options);
  declare_invocation(list, invocation, options);
  declare_machine(list, invocation, options);
  return list;
}

void require_valid(RunOptions options, Invocation invocation) {
  require_valid(declare_training_options(options, invocation));
  if (options.scm.paper_wgan && options.scm.loss == ScmLoss::hybrid) {
    throw InputError(
        "--controller-loss hybrid needs a likelihood, which the controller of --preset paper "
        "lacks");
  }
  if (options.has_editor && options.scm.paper_wgan) {
    throw InputError(
        "--editor needs the counterfactuals of observed labels, which the controller of --preset "
        "paper cannot give");
  }
  if (options.gan.height() != options.gan.image_size && !recipe_of(options.gan).draws_rectangles) {
    throw InputError("--image-size {}x{} is not square, which only --model modulated allows",
                     options.gan.image_size, options.gan.height());
  }
  if (options.gan.label_loss == LabelLossKind::swapped &&
      recipe_of(options.gan).defaults.label_loss != LabelLossKind::swapped) {
    throw InputError("--label-loss swapped applies only to --model dcgan with --preset paper");
  }
}

Choices<Accountant> accountant_choices() {
  return {{"prv", Accountant::prv}, {"rdp", Accountant::rdp}};
}

}  // namespace causalgan
