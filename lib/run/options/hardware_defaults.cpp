#include "causalgan/run/options/hardware_defaults.h"

#include <algorithm>
#include <cmath>

#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

/// Settles the stage's batch and steps, and returns the batch's growth, which is at least 1.
double grow(StageOptions& stage, const StageOptions& usual, const Settings& settings, int gpus) {
  if (!is_given(settings, "batch-size")) stage.batch_size = gpus * usual.batch_size;
  const double growth =
      std::max(static_cast<double>(stage.batch_size) / static_cast<double>(usual.batch_size), 1.0);
  stage.default_steps = std::llround(std::ceil(static_cast<double>(usual.default_steps) / growth));
  return growth;
}

}  // namespace

void use_gpu_defaults(RunOptions& options, bool is_private) {
  options.editor.width = 32;
  options.editor.blocks = 1;
  options.editor.rate = 7.5e-4;
  options.editor_stage.batch_size = 64;
  options.editor_stage.default_steps = 50'000;
  const auto own = recipe_of(options.gan).use_gpu_defaults;
  if (own == nullptr || is_private) return;
  constexpr std::int64_t kPictures = 20'000'000;
  StageOptions& stage = options.image_stage;
  own(options.gan, stage.batch_size);
  stage.default_steps = kPictures / stage.batch_size;
}

bool scales_with_batch(const RunOptions& options) {
  return recipe_of(options.gan).use_gpu_defaults != nullptr && !options.privacy.is_on();
}

void follow_image_batch(RunOptions& options, const RunOptions& usual, const Settings& settings,
                        int gpus) {
  if (!scales_with_batch(options)) return;
  const double growth = grow(options.image_stage, usual.image_stage, settings, gpus);
  GanOptions& gan = options.gan;
  if (!is_given(settings, "average-decay")) gan.ema_decay = std::pow(gan.ema_decay, growth);
}

void follow_editor_batch(RunOptions& options, const RunOptions& usual, const Settings& settings,
                         int gpus) {
  const double growth = grow(options.editor_stage, usual.editor_stage, settings, gpus);
  if (!is_given(settings, "editor-rate")) options.editor.rate *= std::min(std::sqrt(growth), 2.0);
}

}  // namespace causalgan
