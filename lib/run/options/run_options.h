#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "causalgan/data/data_options.h"
#include "causalgan/data/images/framing.h"
#include "causalgan/data/tables/missing.h"
#include "causalgan/data/tables/thousands.h"
#include "causalgan/engine/towers/precision.h"
#include "causalgan/image/gan/options.h"
#include "causalgan/privacy/options.h"
#include "causalgan/scm/mechanisms/options.h"

namespace causalgan {

inline constexpr const char* kScmStage = "controller";
inline constexpr const char* kStartStage = "start";
inline constexpr const char* kImageStage = "image";
inline constexpr const char* kEditorStage = "editor";

/// What `--group-by` takes to say that the rows are independent.
inline constexpr const char* kNoGroups = "none";

enum class Preset { standard, paper };

struct StageOptions {
  std::int64_t steps = 0;       ///< 0 picks it from the data
  std::int64_t batch_size = 0;  ///< 0 picks it from the towers, or in a private run, the data
  std::int64_t log_every = 0;
  std::int64_t checkpoint_every = 0;
  /// What `steps` becomes if nothing else decides it. It is not saved, as a saved run has its
  /// steps.
  std::int64_t default_steps = 0;
};

/// What a run is. run.json holds it with every choice made, and `--resume` starts from that.
/// run/options/training_options.cpp declares each field's flag, range and help.
struct RunOptions {
  bool images = true;  ///< false stops after the SCM
  std::string graph;   ///< with `data`, empty for the demo
  std::string data;
  std::vector<std::string> nodes;  ///< declarations, as NAME:KIND[:levels or range]
  std::string image_node;          ///< the graph's node that stands for the image, if it has one
  std::string scm_run;             ///< a run to take the SCM from, instead of training one
  std::uint64_t seed = 0;

  StageOptions scm_stage = {.batch_size = 512, .log_every = 1000, .checkpoint_every = 5000};
  ScmOptions scm;

  StageOptions image_stage = {.batch_size = 64, .log_every = 100, .checkpoint_every = 1000};
  GanOptions gan;
  std::optional<int> crop;  ///< unset follows the dataset's layout
  std::optional<bool> flip;
  Fit fit = Fit::open;
  Window window;

  Missing missing = Missing::error;
  bool skip_bad_images = false;
  std::optional<double> holdout;  ///< a share of the rows; unset follows the dataset's partition
  std::string group_by;

  Preset preset = Preset::standard;  ///< The preset whose defaults the options began from.
  Resize resize = Resize::area;
  /// Image steps between sets of the paper's figures; 0 for none.
  std::int64_t figures_every = 5000;

  PrivacyOptions privacy;
  /// Whether continuous nodes get their ValueTraits from the data. Older runs have none.
  bool infers_traits = true;
  std::string init_run;  ///< a run whose image networks this one starts from

  bool has_editor = false;
  StageOptions editor_stage = {
      .batch_size = 16, .log_every = 500, .checkpoint_every = 2000, .default_steps = 20'000};
  EditorOptions editor = {};
  /// Whether a private run's holdout goes by each row's name or content. In older runs it goes by
  /// the row's place.
  bool holds_out_by_name = true;

  DecimalMark decimal_mark = DecimalMark::unstated;  ///< It is read only by private runs.
  StageOptions start_stage = {.batch_size = 32, .log_every = 500, .checkpoint_every = 2000};
  DataOptions dataset = {};
  std::string holdout_key = {};  ///< A private run keeps this secret in a file of its own.

  /// Whether a stage before the image stage starts the generator from noisy statistics.
  bool has_start() const { return images && gan.statistics_share > 0; }

  /// The stage whose length `--steps` and `--epochs` set.
  StageOptions& last_stage() { return images ? image_stage : scm_stage; }
};

/// How the run's images are cropped and resized. The plan must have chosen the defaults.
inline Framing framing_of(const RunOptions& options) {
  return {options.gan.image_size, options.gan.channels,    options.crop.value_or(0), options.fit,
          options.resize,         options.gan.image_height};
}

/// Where, and for how long, a run is carried out this time. A resumed run may differ in all of it.
struct Invocation {
  std::string out;  ///< empty takes the next number under runs/
  bool resume = false;
  bool dry_run = false;            ///< write nothing, not even the image cache
  double epochs = 0;               ///< if positive, sets the last stage's steps
  double minutes = 0;              ///< if positive, stops training after that long
  double checkpoint_minutes = 10;  ///< the longest time between checkpoints; 0 for any
  std::int64_t checkpoint = 0;     ///< the step to resume from; 0 for the newest
  bool allow_changed_images = false;
  bool rows_are_independent = false;  ///< whether the user has said so, by --group-by none
  std::string devices = "auto";
  int towers = 0;   ///< 0 picks it from the devices
  int threads = 0;  ///< 0 takes every available core
  int microbatches = 1;
  Precision precision = Precision::fp32;  ///< of the image stage
  bool capture = true;                    ///< on GPUs, replay steps as CUDA graphs
  std::string cache_dir;                  ///< empty for the user's cache folder
  double plan_minutes = 0;  ///< if positive, sets the steps so that a new run takes about that long
  bool deterministic = false;  ///< on GPUs, use only algorithms whose results can be repeated
  bool fuses = true;           ///< use fused kernels in place of LibTorch's operations
};

}  // namespace causalgan
