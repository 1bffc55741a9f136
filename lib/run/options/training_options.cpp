#include "causalgan/run/options/training_options.h"

#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/dataset_options.h"
#include "causalgan/run/options/invocation_options.h"
#include "causalgan/run/options/network_options.h"
#include "causalgan/run/options/privacy_options.h"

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

}  // namespace

OptionList declare_run_options(RunOptions& options) {
  OptionList list;
  declare_input(list, options);
  declare_dataset_options(list, options);
  declare_schedule(list, options);
  declare_privacy_options(list, options);
  declare_images(list, options);
  declare_scm_options(list, options);
  declare_image_options(list, options);
  declare_editor_options(list, options);
  return list;
}

OptionList declare_training_options(RunOptions& options, Invocation& invocation) {
  OptionList list = declare_run_options(options);
  declare_invocation_options(list, invocation, options);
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

}  // namespace causalgan
