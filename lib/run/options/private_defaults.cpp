#include "causalgan/run/options/private_defaults.h"
#include <algorithm>
#include <cmath>

#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/scm/mechanisms/noisy_tables.h"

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

void choose_tables(RunOptions& options, const Schema& schema, std::int64_t units) {
  ScmOptions& scm = options.scm;
  if (!scm.table_cells) {
    // One count for this budget has noise of about 4 / epsilon. A table is worth releasing while
    // its average cell holds four times that.
    const double worthwhile = static_cast<double>(units) * options.privacy.epsilon / 16;
    scm.table_cells = options.privacy.plans_noise() && scm.loss == ScmLoss::hybrid
                          ? static_cast<int>(std::clamp(worthwhile, 32.0, 4096.0))
                          : 0;
  }
  scm.counts_every_node = TablePlan(schema, *scm.table_cells).counted_nodes() == std::ssize(schema);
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
  // Few rows allow few steps, which must be long to arrive.
  if (options.scm.rate == 0 && options.scm.loss == ScmLoss::hybrid) options.scm.rate = 0.02;
  if (options.scm_stage.steps == 0 && options.scm.counts_every_node)
    options.scm_stage.steps = kStepsOfUnreadNetworks;
  if (options.scm_stage.steps == 0)
    options.scm_stage.steps = std::clamp<std::int64_t>(units / 10, 500, 2000);
  if (options.images && options.image_stage.steps == 0)
    options.image_stage.steps = std::clamp<std::int64_t>(
        units / (takes_small_batches(options, units) ? 20 : 30), 500, 10'000);
  if (options.has_start() && options.start_stage.steps == 0)
    options.start_stage.steps = std::min<std::int64_t>(6 * options.image_stage.steps, 3000);
}

double clipping_norm(const RunOptions& options, const std::string& stage, std::int64_t units) {
  const ScmOptions& scm = options.scm;
  const PrivacyOptions& privacy = options.privacy;
  double clip = privacy.clip > 0 ? privacy.clip : 1;
  if (stage == kImageStage || scm.loss != ScmLoss::hybrid) return clip;
  // Clipping that is common shifts a likelihood's optimum away from rare values. More rows do not
  // cure that, but they can afford the noise of a higher norm.
  if (privacy.clip == 0 && privacy.plans_noise() && privacy.revision >= 2) {
    const double budget = privacy.epsilon * (options.images ? privacy.scm_share : 1);
    clip = std::clamp(std::sqrt(static_cast<double>(units) * budget / 1000), 1.0, 4.0);
  }
  return clip * std::max(12 * scm.likelihood_weight, 1.0);
}

}  // namespace causalgan
