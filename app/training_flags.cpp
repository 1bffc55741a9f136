#include "training_flags.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "core/text.h"
#include "flags.h"
#include "model_flags.h"
#include "privacy/accountant.h"

namespace causalgan::app {
namespace {

constexpr double kMostSteps = 1e12;

/// A flag that sets the same field of both stages.
void add_for_both_stages(CLI::App& command, const std::string& name, RunOptions& options,
                         std::int64_t StageOptions::* field, double most, const std::string& help) {
  const auto set = [&options, field](std::int64_t value) {
    options.controller_stage.*field = options.image_stage.*field = value;
  };
  const std::string defaults =
      options.images ? fmt::format("{} for the controller, {} for images",
                                   options.controller_stage.*field, options.image_stage.*field)
                     : fmt::to_string(options.controller_stage.*field);
  command
      .add_option_function<std::int64_t>(name, set, fmt::format("{} (default: {})", help, defaults))
      ->check(within(1, most))
      ->type_name("N");
}

void add_input_flags(CLI::App& command, RunOptions& options, Invocation& invocation) {
  command.option_defaults()->group("Input");
  command
      .add_option("--graph", options.graph,
                  "A graph's file, or a built-in graph such as big_causal_graph")
      ->type_name("G");
  command.add_option("--data", options.data, "A dataset folder, a label table, or demo")
      ->type_name("D");
  add_node_flags(command, options.nodes, options.image_node);
  add_missing_flag(command, options.missing);
  command
      .add_option(
          "--holdout", options.holdout,
          "Share of the rows to keep from training (default: what CelebA's partition file says)")
      ->check(within(0, 0.999))
      ->type_name("F");
  command
      .add_option("--group-by", options.group_by,
                  "Protect, and hold out, rows with equal values in this column together")
      ->type_name("COLUMN");
  if (!options.images) return;
  command.add_option("--controller", options.controller_run, "Use this run's controller and graph")
      ->type_name("RUN");
  add_picture_flags(command, options, invocation);
  command.add_flag_function(
      "--flip,!--no-flip", [&options](std::int64_t votes) { options.flip = votes > 0; },
      "Mirror half of the real images (default: CelebA only)");
}

void add_run_flags(CLI::App& command, RunOptions& options, Invocation& invocation) {
  command.option_defaults()->group("Run");
  add_choice(command, "--preset", options.preset,
             {{"default", Preset::standard}, {"paper", Preset::paper}},
             "Our models, or the paper's with its settings in place of the defaults below");
  command
      .add_option("--out", invocation.out,
                  "The run's folder (default: the next number under runs/)")
      ->type_name("RUN");
  command.add_flag("--resume", invocation.resume,
                   "Continue the run in --out, or start it if there is none");
  add_number(command, "--checkpoint", invocation.checkpoint, 1, kMostSteps,
             "With --resume, go back to this step")
      ->type_name("STEP");
  if (options.images)
    command.add_flag("--allow-changed-pictures", invocation.allow_changed_pictures,
                     "With --resume, accept pictures that differ from before");
  CLI::Option* steps = add_number(command, "--steps", options.last_stage().steps, 1, kMostSteps,
                                  "Steps of the last stage (default: chosen from the data)");
  add_number(command, "--epochs", invocation.epochs, 1e-9, 1e9, "The same, in passes over the data")
      ->excludes(steps);
  if (options.images) {
    add_number(command, "--controller-steps", options.controller_stage.steps, 1, kMostSteps,
               "Steps of the controller's stage (default: chosen from the data)")
        ->excludes("--controller");
  }
  add_number(command, "--minutes", invocation.minutes, 1e-9, 1e7,
             "Save and stop after training this long");
  add_for_both_stages(command, "--batch-size", options, &StageOptions::batch_size, 1e7,
                      "Rows a step, over all towers");
  add_for_both_stages(command, "--log-every", options, &StageOptions::log_every, kMostSteps,
                      "Steps between lines of metrics");
  add_for_both_stages(command, "--checkpoint-every", options, &StageOptions::checkpoint_every,
                      kMostSteps, "Steps between checkpoints");
  add_number(command, "--checkpoint-minutes", invocation.checkpoint_minutes, 0, 1e7,
             "The longest time between checkpoints; 0 for any");
  if (options.images) {
    add_number(command, "--figures-every", options.figures_every, 0, kMostSteps,
               "Image steps between sets of the paper's figures; 0 for none");
  }
  add_seed_flag(command, options.seed);
}

void add_privacy_flags(CLI::App& command, RunOptions& options) {
  command.option_defaults()->group("Privacy (it has its own defaults; see --dry-run)");
  PrivacyOptions& privacy = options.privacy;
  add_number(command, "--dp-epsilon", privacy.epsilon, 1e-9, 1e9,
             "Train with differential privacy, within this budget for both stages");
  add_number(command, "--dp-delta", privacy.delta, 1e-100, 0.999,
             "Default: a power of ten below 1 / rows, and at most 1e-5");
  add_number(command, "--dp-noise", privacy.noise, kLeastNoise, kMostNoise,
             "The noise by hand, in clipping norms (default: the least that keeps the budget)");
  add_number(command, "--dp-clip", privacy.clip, 1e-12, 1e12,
             "Bounds a row's gradient (default: 1). Alone, it gives no guarantee");
  if (options.images) {
    add_number(command, "--dp-controller-share", privacy.controller_share, 0.001, 0.98,
               "The share of --dp-epsilon that the controller would spend alone");
    add_number(command, "--dp-updates", options.gan.discriminator_updates, 1, 1000,
               "Noisy updates of the discriminator in each image step");
  }
  add_choice(command, "--dp-accountant", privacy.accountant,
             {{"prv", Accountant::prv}, {"rdp", Accountant::rdp}},
             "Default: prv, which is tighter");
  command
      .add_option("--dp-insecure-seed", privacy.insecure_seed,
                  "For tests: draw noise and batches from this seed. The run is NOT PRIVATE")
      ->check(within(0, 0x1p64))
      ->type_name("S");
}

void add_machine_flags(CLI::App& command, const RunOptions& options, Invocation& invocation) {
  command.option_defaults()->group("Machine");
  add_devices_flag(command, invocation.devices);
  add_number(command, "--towers", invocation.towers, 1, 1024,
             "Replicas in this process that share each batch (default: chosen from the devices)");
  add_number(command, "--threads", invocation.threads, 1, 1024,
             "CPU threads in this process (default: its share of the cores)");
  add_number(command, "--microbatches", invocation.microbatches, 1, 1e9,
             "Pieces that a tower cuts its rows into, to save memory");
  command.add_flag("--capture,!--no-capture", invocation.capture,
                   "On GPUs, replay steps as CUDA graphs (default: on)");
  if (!options.images) return;
  add_choice(command, "--precision", invocation.precision,
             {{"fp32", Precision::fp32}, {"tf32", Precision::tf32}, {"bf16", Precision::bf16}},
             "Of the image networks' products (default: fp32)");
}

}  // namespace

void add_missing_flag(CLI::App& command, Missing& missing) {
  add_choice(command, "--missing", missing,
             {{"error", Missing::error}, {"drop", Missing::drop}, {"level", Missing::level}},
             "For a missing value: stop, leave the row out, or make it a level (default: error)");
}

void add_node_flags(CLI::App& command, std::vector<std::string>& nodes, std::string& image_node) {
  add_list_flag(command, "--node", nodes, "NAME:KIND[:...]",
                "Declare a node: age:continuous:0,100 or size:categorical:S,M,L");
  command
      .add_option("--image-node", image_node,
                  "The node that stands for the image. Only its parents condition it")
      ->type_name("NAME");
}

void add_picture_flags(CLI::App& command, RunOptions& options, Invocation& invocation) {
  add_number(command, "--image-size", options.gan.image_size, kSmallestImage, kLargestImage,
             "The images' side, 16 to 256 (default: the data's, up to 64)");
  command
      .add_option("--crop", options.crop,
                  "First cut a central square of this side; 0 for none (default: 108 for CelebA)")
      ->check(within(0, 1e5))
      ->type_name("N");
  add_choice(command, "--fit", options.fit,
             {{"crop", Fit::crop}, {"pad", Fit::pad}, {"stretch", Fit::stretch}},
             "How pictures become square (default: crop)");
  add_choice(command, "--resize", options.resize,
             {{"area", Resize::area},
              {"bilinear", Resize::bilinear},
              {"bicubic", Resize::bicubic},
              {"nearest", Resize::nearest}},
             "How pixels are resampled (default: area)");
  command.add_option("--channels", options.gan.channels, "Grey or colour (default: as the data)")
      ->check(CLI::IsMember({1, 3}).description(""))
      ->type_name("1|3");
  const auto set_window = [&options](const std::string& text) {
    const std::vector<std::string> ends = split(text, ',');
    const double low = parse_number(ends.front()).value_or(NAN);
    const double high = parse_number(ends.back()).value_or(NAN);
    if (ends.size() != 2 || !(low < high)) {
      throw InputError(R"(--window: expected LO,HI with LO below HI, as in 0,4095, not "{}")",
                       text);
    }
    options.window = {low, high};
  };
  // Joined, as a config file may give it as a list.
  command
      .add_option_function<std::vector<std::string>>(
          "--window",
          [set_window](const auto& parts) {
            set_window(parts.back().find(',') == std::string::npos
                           ? fmt::format("{}", fmt::join(parts, ","))
                           : parts.back());
          },
          "The 16-bit values that become black and white, such as 0,4095")
      ->type_name("LO,HI")
      ->allow_extra_args(false)
      ->take_all();
  command.add_flag("--skip-bad-images", options.skip_bad_images,
                   "Leave out rows whose picture is missing or broken");
  command
      .add_option("--cache-dir", invocation.cache_dir,
                  "Where packed images go (default: ~/.cache/causalgan/packs)")
      ->type_name("DIR");
}

void add_training_flags(CLI::App& command, RunOptions& options, Invocation& invocation) {
  add_input_flags(command, options, invocation);
  add_run_flags(command, options, invocation);
  add_privacy_flags(command, options);
  add_machine_flags(command, options, invocation);
  add_model_flags(command, options);
}

}  // namespace causalgan::app
