#include <ATen/Parallel.h>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/train/scm_in_rounds.h"
#include "causalgan/run/use/findings.h"
#include "causalgan/scm/mechanisms/kernels.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/noisy/noisy_tables.h"
#include "causalgan/scm/query/example.h"
#include "causalgan/scm/regression/missing_values.h"

// The first stage of every run, which learns the labels along the graph.
namespace causalgan {
namespace {

constexpr std::int64_t kAssessEvery = 1000;

/// An assessment draws a fifth as many rows as the steps between two assessments do, which keeps it
/// under a tenth of their time.
std::int64_t samples_to_assess(const RunOptions& options) {
  const std::int64_t fakes =
      kAssessEvery * options.scm_stage.batch_size * (options.scm.critic_updates + 2);
  return std::min<std::int64_t>(fakes / 5, 500'000);
}

Assessment assess(const RunOptions& options, const LabelComparison& comparison, const Scm& scm,
                  std::int64_t step) {
  const LabelFit fit = comparison.measure(scm, samples_to_assess(options), options.seed);
  Assessment assessment;
  if (fit.tvd) assessment.fit.emplace_back("tvd", *fit.tvd);
  if (fit.near_discrete) assessment.fit.emplace_back("near_discrete", *fit.near_discrete);
  assessment.good_enough =
      step >= options.scm.stop_after && fit.tvd && *fit.tvd < options.scm.stop_tvd;
  return assessment;
}

Position train_paper_wgan(StageTraining& training, const StageKind& kind) {
  const RunPlan& plan = training.plan;
  const RunOptions& options = plan.options();
  const auto objective = plan.data.scm_objective(plan.scm_placement.devices.front());
  const auto current = [&] {
    return Scm{objective->model, values_of(objective->groups[ScmObjective::kMechanisms].weights)};
  };
  Stage stage = training.begin(kind);
  StageCallbacks callbacks = {training.callbacks.on_step, training.callbacks.should_stop,
                              [&](const Position& /*position*/) {
                                save_scm(plan.folder.scm(), current(), training.receipt());
                              }};
  if (const LoadedData* data = plan.data.disclosed()) {
    stage.assess_every = kAssessEvery;
    callbacks.assess = [&, comparison = LabelComparison(data->labels)](std::int64_t step) {
      return assess(options, comparison, current(), step);
    };
  }
  const Position position = train_stage(*objective, stage, callbacks);
  if (position.converged)
    log_info("controller: stopped early, as the TVD is below {}", options.scm.stop_tvd);
  return position;
}

/// If values are missing, `completed` gets the data with them filled in.
Scm exact_scm(const StageTraining& training, std::optional<Labels>& completed) {
  const RunOptions& run = training.plan.options();
  const LoadedData& data = *training.plan.data.disclosed();
  const RegressionFitOptions options{run.scm.replicates.value_or(0), run.seed, data.groups,
                                     data.weights, training.callbacks.should_stop};
  log_info("controller: fitting, with {}", count_of(options.replicates, "replicate"));
  if (!has_missing_values(data.labels))
    return scm_of(data.labels.schema, fit_regressions(data.labels, options));
  FitWithGaps fit = fit_with_missing_values(data.labels, options);
  completed = std::move(fit.completed);
  return scm_of(data.labels.schema, std::move(fit.regressions));
}

/// The whole of a stage that takes no steps. Rank 0 does the work.
Position fit_at_once(StageTraining& training, const StageKind& kind,
                     std::optional<Labels>& completed) {
  const RunPlan& plan = training.plan;
  const Clock::time_point start = Clock::now();
  at::set_num_threads(plan.record.invocation.threads);
  std::optional<Scm> scm;
  try {
    if (plan.options().scm.is_released) {
      scm = released_scm(training);
    } else if (plan.ranks.leads()) {
      scm = exact_scm(training, completed);
    }
  } catch (const FitStopped&) {
    log_info("controller: stopped before the fit was complete");
  }
  if (plan.ranks.any(plan.ranks.leads() && !scm)) return {};
  if (plan.ranks.leads() && scm) save_scm(plan.folder.scm(), *scm, training.receipt());
  Progress progress;
  if (const std::optional<Ledger>& ledger = training.result.ledger) {
    progress.privacy = {ledger->epsilon(), ledger->flaw().empty()};
  } else {
    progress.position = {.rows_seen = plan.data.rows(),
                         .seconds = std::chrono::duration<double>(Clock::now() - start).count()};
  }
  return record_whole_stage(training.begin_without_data(kind, 1), progress,
                            training.callbacks.on_step);
}

/// Keeps the rows that the regressions were fitted to, for doubly robust effects.
void keep_rows(const RunPlan& plan, const Scm& scm, const LoadedData& data) {
  const Schema& schema = scm.model.schema;
  if (plan.borrowed) {
    if (const auto rows = load_rows({plan.options().scm_run}, schema))
      save_rows(plan.folder, schema, rows->view());
  } else if (plan.options().scm.fits_exactly == true) {
    save_rows(plan.folder, schema, {data.labels.values, data.groups, data.weights});
  } else {
    fs::remove(plan.folder.rows());
  }
}

Position train_scm(StageTraining& training, const StageKind& kind) {
  const RunPlan& plan = training.plan;
  const RunFolder& folder = plan.folder;
  const bool is_relied_on = plan.ranks.leads() && folder.has_begun_after(kind.name);
  Position position{.step = plan.options().scm_stage.steps, .finished = true};
  const ScmOptions& options = plan.options().scm;
  std::optional<Labels> completed;
  if (plan.borrowed) {
    if (plan.ranks.leads()) save_scm(folder.scm(), *plan.borrowed, training.receipt());
  } else if (!plan.ranks.any(is_relied_on && fs::exists(folder.scm()))) {
    // Once a later stage has learnt from the SCM, it stays, whatever its checkpoints say.
    position = !options.takes_steps() ? fit_at_once(training, kind, completed)
               : options.paper_wgan   ? train_paper_wgan(training, kind)
                                      : train_scm_in_rounds(training, kind);
    if (position.step == 0) return position;
  }

  const Scm& scm = training.scm.emplace(load_scm(folder, plan.record, plan.ranks));
  const std::array<Query, 2> examples = example_queries(scm);
  training.result.examples.assign(examples.begin(), examples.end());
  const LoadedData* data = plan.data.disclosed();
  if (data == nullptr || !plan.ranks.leads() || is_relied_on) return position;
  keep_rows(plan, scm, *data);
  if (training.is_asked_to_stop()) return position;
  Labels whole = completed ? *completed : complete_rows(data->labels);
  if (whole.rows() == 0) return position;
  if (whole.schema.size() > kManyNodes) log_info("controller: comparing it with the data");
  std::span<const std::uint32_t> groups = data->groups;
  if (whole.rows() != data->labels.rows()) groups = {};
  ObservedRows weighted;
  if (!data->weights.empty()) {
    weighted = select_rows(whole.schema, {whole.values, groups}, rows_by_weight(data->weights));
    whole = weighted.labels;
    groups = weighted.groups;
  }
  const Labels seen = completed ? complete_rows(data->labels) : Labels{whole.schema, {}};
  training.result.fit = record_findings(folder, scm, whole, plan.options().seed, groups,
                                        data->dropped_rows, seen.rows() > 0 ? &seen : nullptr);
  return position;
}

std::vector<std::string> describe_scm(const RunPlan& plan) {
  if (plan.borrowed) return {"taken from " + plan.options().scm_run};
  const ScmOptions& options = plan.options().scm;
  std::vector<std::string> lines;
  if (options.paper_wgan) {
    lines = {"the paper's soft outputs and loss, " +
             (uses_fused_step(options, plan.scm_placement.devices.front())
                  ? fmt::format("fused step ({})", simd_target_name())
                  : "autograd step")};
  } else {
    lines = {fmt::format("a regression for each node, {}",
                         options.takes_steps() ? "from the clipped gradients of batches"
                         : options.is_released ? "from noisy statistics"
                                               : "fitted exactly")};
  }
  if (!options.takes_steps())
    lines.emplace_back(
        "that takes no batches, so steps, batch size and towers change nothing here");
  if (const TablePlan tables(plan.record.schema, options.table_cells.value_or(0));
      !tables.tables.empty()) {
    lines.push_back(fmt::format("{} fitted to {} of noisy counts",
                                count_of(tables.counted_nodes(), "node"),
                                count_of(std::ssize(tables.tables), "table")));
  }
  lines.push_back(options.replicates > 0
                      ? fmt::format("95% intervals will come from {}{}",
                                    count_of(options.replicates.value_or(0), "replicate"),
                                    plan.privacy ? ", and cover the noise too" : "")
                      : "answers have no intervals, because " + why_no_intervals(plan.options()));
  return lines;
}

}  // namespace

StageKind scm_stage_kind() {
  return {.name = kScmStage,
          .options = &RunOptions::scm_stage,
          .placement = &RunPlan::scm_placement,
          .is_in = [](const RunOptions& /*run*/) { return true; },
          .is_borrowed = [](const RunOptions& run) { return !run.scm_run.empty(); },
          .may_converge =
              [](const RunOptions& run) { return run.scm.paper_wgan && run.scm.stop_tvd > 0; },
          .batches_per_step =
              [](const RunOptions& run) {
                if (!run.scm.takes_steps()) return 0.0;
                return run.scm.paper_wgan ? run.scm.critic_updates + 1.0 : 1.0;
              },
          .place = place_scm,
          .describe = describe_scm,
          .train = train_scm};
}

}  // namespace causalgan
