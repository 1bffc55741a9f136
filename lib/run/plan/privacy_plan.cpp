#include "causalgan/run/plan/privacy_plan.h"
#include <cmath>
#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/batch_plan.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/run/plan/private_count.h"
#include "causalgan/run/stages.h"
#include "causalgan/run/store/ledger_history.h"
#include "causalgan/scm/noisy/noisy_tables.h"

namespace causalgan {
namespace {

/// Rounds the noise up to four digits, so that a user can type it as --dp-noise.
double rounded_up(double noise) {
  const double scale = std::pow(10.0, 3 - std::floor(std::log10(noise)));
  return std::min(std::ceil(noise * scale) / scale, kMostNoise);
}

/// The release's share of the SCM's budget.
double share_of_release(const RunOptions& options, const Schema& schema) {
  const TablePlan plan(schema, options.scm.table_cells.value_or(0));
  return options.scm.is_released ? 1 : plan.tables.empty() ? 0 : plan.share();
}

/// The charges of another run's SCM, which are then this run's too.
std::vector<Charge> borrowed_charges(const RunFolder& lender, const Ledger& own) {
  const std::string name = lender.path.string();
  const std::string remedy = "Leave --controller out, or pretrain one with --dp-epsilon.";
  if (!read_record(lender).options.privacy.is_on()) {
    throw InputError(
        "the controller of {} was trained without privacy, so it cannot be part of a private run. "
        "{}",
        name, remedy);
  }
  Ledger ledger = read_ledger(lender);
  for (Charge& charge : ledger.charges) {
    if (charge.stage == kCountCharge) charge.stage = kBorrowedCountCharge;
  }
  std::erase_if(ledger.charges, std::not_fn(&Charge::is_of_scm));
  if (ledger.insecure_seed && !own.insecure_seed) {
    throw InputError("the controller of {} is not private: {}. {}", name, ledger.flaw(), remedy);
  }
  if (ledger.group_by != own.group_by) {
    throw InputError(
        "the controller of {} protects {}, but this run is to protect {}. Give both the same "
        "--group-by.",
        name, ledger.unit(), own.unit());
  }
  return ledger.charges;
}

class BudgetPlanner {
 public:
  BudgetPlanner(const RunOptions& options, const RunFolder& folder, Ledger ledger)
      : options_(options),
        privacy_(options.privacy),
        folder_(folder),
        ledger_(std::move(ledger)),
        planned_(ledger_) {}

  PrivacyPlan plan(const Schema& schema) {
    if (privacy_.adds_noise() && !ledger_.epsilon()) {
      throw InputError(
          "the controller or the earlier steps were clipped without noise, so no guarantee can "
          "follow. Start a new run without them.");
    }
    for (const StageKind& stage : trained_stages_of(options_)) {
      const std::string name = stage.name;
      if (name == kScmStage) plan_release(kTablesCharge, share_of_release(options_, schema));
      if (name == kStartStage) plan_release(kImagesCharge, options_.gan.statistics_share);
      plan_stage(name, options_.*stage.options);
    }
    if (privacy_.epsilon > 0 && planned_.epsilon() > privacy_.epsilon) {
      throw InputError("epsilon {} is spent already, which is beyond the budget of {}",
                       format_epsilon(planned_.epsilon().value_or(0)), privacy_.epsilon);
    }
    return {ledger_, planned_, ""};
  }

 private:
  /// Gives statistics that are released once a share of what their stage may spend. Gaussian
  /// mechanisms add up by their inverse variances, so that is what is shared.
  void plan_release(const std::string& name, double share) {
    if (share == 0 || ledger_.updates_of(name) > 0) return;
    Charge charge{name, {1, 0, 0}, 1};
    charge.mechanism.noise = rounded_up(find_noise(charge, 1) / std::sqrt(share));
    ledger_.charges.push_back(charge);
    planned_.charges.push_back(charge);
    planned_.add_updates(name, 1);
  }

  void plan_stage(const std::string& name, const StageOptions& stage) {
    const std::int64_t per_step = updates_per_step(options_, name);
    if (per_step == 0) return;
    const std::int64_t charged = ledger_.updates_of(name);
    const std::int64_t saved = folder_.checkpoints(name).newest_step() * per_step;
    Charge next{name,
                {sample_rate(stage.batch_size, ledger_.units), privacy_.noise, 0},
                privacy_.clip > 0 ? privacy_.clip : 1};
    const std::int64_t left = std::max<std::int64_t>(
        stage.steps * per_step - (privacy_.epsilon > 0 ? charged : saved), 0);
    if (left > kMostPrivateSteps)
      throw InputError("a private stage can take {} updates at most, not {}", kMostPrivateSteps,
                       left);

    const Charge* open = ledger_.open_charge(name);
    const bool same_rate =
        open != nullptr && open->mechanism.sample_rate == next.mechanism.sample_rate;
    if (privacy_.epsilon > 0 && privacy_.noise == 0) {
      next.mechanism.noise = same_rate || (open != nullptr && left == 0) ? open->mechanism.noise
                                                                         : find_noise(next, left);
    }
    if (!same_rate || open->mechanism.noise != next.mechanism.noise || open->clip != next.clip) {
      ledger_.charges.push_back(next);
      planned_.charges.push_back(next);
    }
    const std::vector<Mechanism> others = planned_.mechanisms();
    planned_.add_updates(name, left);
    if (privacy_.epsilon > 0 && planned_.epsilon() > privacy_.epsilon)
      refuse_steps(next, stage, others);
  }

  double find_noise(const Charge& charge, std::int64_t updates) const {
    const bool shares = options_.images && charge.is_of_scm();
    const double budget = privacy_.epsilon * (shares ? privacy_.scm_share : 1);
    // The search for an earlier stage's noise leaves up to 1% of the budget, which is too little to
    // train anything.
    if (const double spent = planned_.epsilon().value_or(0); spent > 0.99 * budget) {
      throw InputError(
          "epsilon {} is spent already, which leaves nothing of {:.3g} for the {} stage. "
          "--dp-epsilon is the total of both stages, so raise it.",
          format_epsilon(spent), budget, charge.is_of_scm() ? kScmStage : kImageStage);
    }
    try {
      return rounded_up(noise_for(charge.mechanism.sample_rate, updates, budget, ledger_.delta,
                                  ledger_.accountant, planned_.mechanisms()));
    } catch (const InputError& error) {
      throw InputError("{}. Raise --dp-epsilon or --dp-delta.", error.what());
    }
  }

  [[noreturn]] void refuse_steps(const Charge& charge, const StageOptions& stage,
                                 std::span<const Mechanism> others) const {
    const auto [rate, noise, none] = charge.mechanism;
    const std::int64_t allowed =
        ledger_.updates_of(charge.stage) +
        steps_for(rate, noise, privacy_.epsilon, ledger_.delta, ledger_.accountant, others);
    throw InputError(
        "{} of the {} stage, with noise {}, would take epsilon to {}, beyond the budget of {}, "
        "which allows {}. Take fewer steps, or raise --dp-epsilon.",
        count_of(stage.steps, "step"), charge.stage, noise,
        format_epsilon(planned_.epsilon().value_or(0)), privacy_.epsilon,
        count_of(allowed / updates_per_step(options_, charge.stage), "step"));
  }

  const RunOptions& options_;
  const PrivacyOptions& privacy_;
  const RunFolder& folder_;
  Ledger ledger_;
  Ledger planned_;
};

PrivacyPlan plan_on_leader(const RunOptions& options, std::int64_t units, const RunFolder& folder,
                           bool resumes, const RunFolder& lender, const Schema& schema) {
  const PrivacyOptions& privacy = options.privacy;
  Ledger ledger{options.group_by,
                units,
                privacy.delta,
                privacy.epsilon,
                privacy.accountant,
                privacy.insecure_seed.has_value(),
                {}};
  const std::string found =
      resumes && fs::exists(folder.ledger()) ? read_file(folder.ledger()) : "";
  if (resumes) {
    Ledger saved = read_ledger(folder);
    ledger.charges = std::move(saved.charges);
    ledger.run = std::move(saved.run);
  } else {
    if (!ledger.insecure_seed) ledger.run = hash_hex(SecureKey::fresh().bytes());
    if (privacy.adds_noise())
      ledger.charges.push_back({kCountCharge, {1, noise_of_count(options), 1}, 1});
  }
  if (!options.scm_run.empty() && lender.path != folder.path) {
    const std::vector<Charge> borrowed = borrowed_charges(lender, ledger);
    std::erase_if(ledger.charges, std::mem_fn(&Charge::is_of_scm));
    ledger.charges.insert(ledger.charges.begin(), borrowed.begin(), borrowed.end());
  }
  std::erase_if(ledger.charges, [](const Charge& charge) { return charge.mechanism.steps == 0; });

  PrivacyPlan plan = BudgetPlanner(options, folder, std::move(ledger)).plan(schema);
  plan.found = found;
  warn_of_other_runs(options, plan.planned);
  if (privacy.adds_noise() && privacy.delta * static_cast<double>(units) >= 1) {
    log_warning(
        "--dp-delta {} is not below 1 / {}, so it would allow publishing some of the data as it is",
        privacy.delta, units);
  }
  return plan;
}

}  // namespace

std::int64_t updates_per_step(const RunOptions& options, const std::string& stage) {
  return std::llround(stage_named(stage).batches_per_step(options));
}

void require_private_options(const RunOptions& options, const Invocation& invocation) {
  const PrivacyOptions& privacy = options.privacy;
  if (!privacy.is_on()) {
    if (privacy.delta == 0 && !privacy.insecure_seed && options.gan.discriminator_updates == 0)
      return;
    throw InputError(
        "--dp-delta, --dp-updates and --dp-insecure-seed do not switch privacy on. Add "
        "--dp-epsilon, or --dp-noise.");
  }
  if (const ImageRecipe& recipe = recipe_of(options.gan);
      options.images && !recipe.why_not_private.empty()) {
    throw InputError("{} cannot be trained privately: {}. Use the default {}.",
                     options.gan.paper ? "the image models of --preset paper" : recipe.title,
                     recipe.why_not_private, options.gan.paper ? "preset" : "model");
  }
  if (options.images && invocation.precision != Precision::fp32) {
    throw InputError(
        "--precision {} rounds too coarsely to keep a row within its clipping norm. A private run "
        "needs fp32.",
        precision_name(invocation.precision));
  }
  if (options.missing == Missing::model) {
    throw InputError(
        "--missing model reads the real rows outside the noisy steps, which a private run must "
        "not. "
        "Use --missing level or --missing drop.");
  }
  if (options.scm.stop_tvd > 0) {
    throw InputError("--stop-tvd reads the real rows, which a private run must not. Leave it out.");
  }
}

PrivacyPlan plan_privacy(const RunOptions& options, std::int64_t units, const RunFolder& folder,
                         bool resumes, const RunFolder& lender, const Ranks& ranks,
                         const Schema& schema) {
  PrivacyPlan plan = ranks.leads() ? plan_on_leader(options, units, folder, resumes, lender, schema)
                                   : PrivacyPlan();
  if (ranks.count == 1) return plan;
  for (Ledger* ledger : {&plan.ledger, &plan.planned}) {
    *ledger =
        Ledger::parse(ranks.broadcast(ranks.leads() ? ledger->to_json_text() : ""), "of rank 0");
  }
  return plan;
}

}  // namespace causalgan
