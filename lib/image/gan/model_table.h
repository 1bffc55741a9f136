#pragma once

#include <deque>

#include "causalgan/core/option.h"
#include "causalgan/image/gan/architecture.h"
#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

struct NamedNetwork {
  std::string name;  ///< In checkpoints, and for ImageObjective::group_named.
  Network network;
};

/// Declares options that only some models have. Their flags are refused for all other models.
using DeclareOwnOptions = void (*)(const OptionSection& section, GanOptions& options);

/// All that the program knows about one image model under one preset.
///
/// To add a model, write its networks, its ImageObjective and a function that returns its recipe,
/// and list that function in model_table.cpp. Flags, run.json, resuming, sampling and `doctor` then
/// know it. tests/extension/toy_model.cpp is a whole example.
struct ImageRecipe {
  std::string name;   ///< What `--model` takes and run.json stores.
  std::string title;  ///< What people read, such as CausalGAN.
  /// Their `paper` says which preset this is the recipe of. The table sets their `model`.
  GanOptions defaults = {};
  std::vector<DeclareOwnOptions> own_options = {};

  /// The first is the generator, named "generator", which reads noise and then the labels.
  std::vector<NamedNetwork> (*make_networks)(const GanOptions&, int label_features) = nullptr;
  std::unique_ptr<ImageObjective> (*make_objective)(const ImageData&, const GanOptions&,
                                                    std::uint64_t seed, at::Device) = nullptr;
  Architecture architecture = default_architecture();

  std::int64_t batch_size = 64;  ///< Under the paper's preset, this is for each tower.
  std::int64_t steps = 20'000;
  std::int64_t demo_steps = steps;

  /// Why it cannot be trained privately. A model whose replica has add_clipped_term clears this.
  std::string why_not_private = "it cannot clip the gradient of each row";
  /// Changes its defaults further for a private run.
  void (*use_private_defaults)(GanOptions&) = nullptr;

  bool couples_rows = false;  ///< Whether a row's gradient depends on the others in its slice.
  int steps_per_batch = 1;    ///< Only one of this many steps reads real rows.
  /// Floats in memory for each pixel of a row and each unit of width, for the plan's estimate. A
  /// default network's activations are about 1/2, and those of several are alive at once.
  int floats_per_width = 4;

  /// How the generator reads a binary value, if not as -1 or 1. `random` is that of the row.
  float (*binary_feature)(float value, const GanOptions&, const Random& random) = nullptr;
  bool blurs_labels = false;  ///< Whether generated rows have the input kBlurredLogits.

  std::int64_t log_every = 100;
  std::int64_t checkpoint_every = 1000;
  bool draws_rectangles = false;
  int fewest_rows_for_tower = 16;  ///< On the CPU, a further tower must have this many to pay.
  /// Changes its defaults for a run on GPUs.
  void (*use_gpu_defaults)(GanOptions&, std::int64_t& batch_size) = nullptr;
};

/// The table of models. run/options/resolve.cpp chooses the default.
const std::deque<ImageRecipe>& image_recipes();

/// Appends a row, for a program that brings its own model. It must be called before any other
/// thread uses the library.
void add_image_recipe(ImageRecipe recipe);

/// Throws InputError if the model has no recipe for that preset.
const ImageRecipe& recipe_of(ImageModel model, bool paper);
const ImageRecipe& recipe_of(const GanOptions& options);

/// A `make_objective` for an objective whose constructor takes the same arguments.
template <typename Type>
std::unique_ptr<ImageObjective> construct_objective(const ImageData& data,
                                                    const GanOptions& options, std::uint64_t seed,
                                                    at::Device device) {
  return std::make_unique<Type>(data, options, seed, device);
}

}  // namespace causalgan
