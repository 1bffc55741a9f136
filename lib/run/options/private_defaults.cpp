#include "causalgan/run/options/private_defaults.h"
#include <algorithm>
#include <cmath>

#include "causalgan/image/gan/model_table.h"

namespace causalgan {
namespace {

/// A GAN that starts from statistics only refines them, for which small batches are enough. With an
/// ample budget, large ones repay their time.
bool takes_small_batches(const RunOptions& options, std::int64_t units) {
  return options.has_start() && static_cast<double>(units) * options.privacy.epsilon < 500'000;
}

}  // namespace

void use_private_defaults(RunOptions& options) {
  options.scm.stop_tvd = 0;
  if (options.preset == Preset::paper) return;
  // Steps that a crash loses stay charged, so checkpoints are frequent.
  options.scm_stage = {.log_every = 200, .checkpoint_every = 100};
  options.image_stage = {.log_every = 50, .checkpoint_every = 50};
  GanOptions& gan = options.gan;
  gan.discriminator_width = 16;  // Each weight gets noise, so fewer learn better.
  gan.discriminator_updates = 2;
  gan.penalty_weight = 0;
  gan.ema_decay = 0.98;
  if (const auto own = recipe_of(gan).use_private_defaults) own(gan);
}

void use_start_defaults(RunOptions& options) {
  GanOptions& gan = options.gan;
  // Only this model has a layer for the statistics, and is held near them while it trains.
  if (gan.model != ImageModel::modulated) return;
  gan.statistics_share = 0.7;
  gan.noise_size = 128;  // The statistics have nearly this many directions at most.
  options.image_stage = {.log_every = 100, .checkpoint_every = 200};
}

void choose_private_batches(RunOptions& options, std::int64_t units) {
  if (options.privacy.delta == 0) {
    options.privacy.delta = 1 / std::pow(10.0, std::max(std::floor(std::log10(units)) + 1, 5.0));
  }
  options.gan.discriminator_updates =
      options.images ? std::max(options.gan.discriminator_updates, 1) : 0;
  const auto choose = [&](StageOptions& stage, std::int64_t most) {
    if (stage.batch_size == 0)
      stage.batch_size = std::clamp(units / 20, std::min<std::int64_t>(units, 64), most);
  };
  choose(options.scm_stage, 4096);
  if (options.images) choose(options.image_stage, takes_small_batches(options, units) ? 64 : 256);
}

void choose_private_steps(RunOptions& options, std::int64_t units) {
  if (options.images && options.image_stage.steps == 0)
    options.image_stage.steps = std::clamp<std::int64_t>(
        units / (takes_small_batches(options, units) ? 20 : 30), 500, 10'000);
  if (options.has_start() && options.start_stage.steps == 0)
    options.start_stage.steps = std::min<std::int64_t>(6 * options.image_stage.steps, 3000);
}

}  // namespace causalgan
