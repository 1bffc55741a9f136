#include <ATen/Parallel.h>

#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/run/plan/placing.h"
#include "causalgan/run/plan/regression_plan.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/train/stage_training.h"
#include "causalgan/run/use/findings.h"
#include "causalgan/scm/mechanisms/kernels.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/mechanisms/table_objective.h"
#include "causalgan/scm/mechanisms/table_regressions.h"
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

RegressionFitOptions regression_fit_options(const StageTraining& training) {
  const RunPlan& plan = training.plan;
  return {plan.options().scm.replicates.value_or(0), plan.options().seed,
          plan.data.disclosed()->groups, plan.data.disclosed()->weights,
          training.callbacks.should_stop};
}

/// A table with missing values gets its regressions first, as they fill it in for the networks.
std::optional<FitWithGaps> fill_gaps(const StageTraining& training) {
  const RunPlan& plan = training.plan;
  const LoadedData* data = plan.data.disclosed();
  if (data == nullptr || !has_missing_values(data->labels)) return std::nullopt;
  log_info("controller: fitting the rows with missing values");
  at::set_num_threads(plan.record.invocation.threads);
  RegressionFitOptions options = regression_fit_options(training);
  if (plan.ranks.count > 1) options.should_stop = {};  // Every rank fits, and none may stop alone.
  return fit_with_missing_values({plan.data.schema(), plan.options().scm}, data->labels, options);
}

/// The SCM as it is saved. It gets its regressions once its last step is done.
Scm finished_scm(const StageTraining& training, Scm networks,
                 const std::optional<FitWithGaps>& gaps) {
  const RunPlan& plan = training.plan;
  if (gaps) {
    networks.regressions = std::make_shared<Regressions>(gaps->regressions);
  } else if (plan.options().scm.fits_regressions == true) {
    const RegressionFitOptions options = regression_fit_options(training);
    log_info("controller: refitting, with {}", count_of(options.replicates, "replicate"));
    networks.regressions = std::make_shared<Regressions>(
        fit_regressions(networks, plan.data.disclosed()->labels, options));
  }
  return networks;
}

struct ReleasedTables {
  CountTables counts;
  double noise;
};

/// Releases a private run's counts, unless it has done so before.
ReleasedTables released_tables(StageTraining& training, const TablePlan& tables) {
  const RunPlan& plan = training.plan;
  const Schema& schema = plan.data.schema();
  double noise = 0;
  const TensorFile file = training.release_once(
      kTablesCharge, [&](const Charge& charge) { return plan.data.noisy_tables(charge); });
  if (const auto& ledger = training.result.ledger)
    noise = ledger->open_charge(kTablesCharge)->mechanism.noise;
  CountTables noisy;
  for (const TablePlan::Counts& table : tables.tables) {
    ParameterLayout layout;
    layout.add(schema[table.node].name, {table.cells}, 0, 0);
    noisy.push_back(values_of(file.get("", layout)));
  }
  return {std::move(noisy), noise};
}

std::unique_ptr<TableObjective> objective_of_counts(const RunPlan& plan, const TablePlan& tables,
                                                    const ReleasedTables& released) {
  const Schema& schema = plan.data.schema();
  return std::make_unique<TableObjective>(
      ScmModel(schema, plan.options().scm),
      estimate_families(tables, schema, released.counts, released.noise), plan.options().seed);
}

/// The whole stage of a private run whose nodes are all counted.
Position fit_counts(StageTraining& training, const StageKind& kind, const TablePlan& tables) {
  const RunPlan& plan = training.plan;
  const ReleasedTables released = released_tables(training, tables);
  const auto objective = objective_of_counts(plan, tables, released);
  const auto regressions = std::make_shared<const Regressions>(regressions_of_tables(
      tables, plan.data.schema(), released.counts, released.noise, plan.options().seed));
  const auto publish = [&](const Position& /*position*/) {
    save_scm(plan.folder.scm(),
             {objective->model, values_of(objective->groups.front().weights), regressions},
             training.receipt());
  };
  return train_stage(*objective, training.begin_without_data(kind, 1),
                     {training.callbacks.on_step, training.callbacks.should_stop, publish});
}

/// The weights that DP-SGD starts from, in which the counted nodes are fitted already.
at::Tensor weights_from_counts(StageTraining& training, const TablePlan& tables) {
  const auto objective =
      objective_of_counts(training.plan, tables, released_tables(training, tables));
  Towers towers(*objective, {1, 1, 0}, {});
  for (std::int64_t step = 1; step <= TableObjective::kUsualSteps; ++step)
    towers.run_step(step, TableObjective::kUsualSteps);
  return objective->groups.front().weights;
}

Position fit_mechanisms(StageTraining& training, const StageKind& kind,
                        const std::optional<FitWithGaps>& gaps) {
  const RunPlan& plan = training.plan;
  const RunOptions& options = plan.options();
  const TablePlan tables(plan.data.schema(), options.scm.table_cells.value_or(0));
  if (options.scm.counts_every_node) return fit_counts(training, kind, tables);
  const at::Device device = plan.scm_placement.devices.front();
  const auto objective =
      gaps ? std::make_unique<ScmObjective>(gaps->completed, options.scm, options.seed, device)
           : plan.data.scm_objective(device);
  const ParameterGroup& mechanisms = objective->groups[ScmObjective::kMechanisms];
  if (!tables.tables.empty()) mechanisms.weights.copy_(weights_from_counts(training, tables));
  Stage stage = training.begin(kind);
  const auto publish = [&](const Position& position) {
    const Scm networks{objective->model, values_of(mechanisms.sampling_weights())};
    save_scm(plan.folder.scm(),
             position.finished ? finished_scm(training, networks, gaps) : networks,
             training.receipt());
  };
  StageCallbacks callbacks = {training.callbacks.on_step, training.callbacks.should_stop, publish};
  if (const LoadedData* data = plan.data.disclosed(); data != nullptr && options.scm.paper_wgan) {
    stage.assess_every = kAssessEvery;
    callbacks.assess = [&, comparison = LabelComparison(data->labels)](std::int64_t step) {
      return assess(options, comparison, {objective->model, values_of(mechanisms.weights)}, step);
    };
  }
  const Position position = train_stage(*objective, stage, callbacks);
  if (position.converged)
    log_info("controller: stopped early, as the TVD is below {}", options.scm.stop_tvd);
  return position;
}

/// Keeps the rows that the regressions were fitted to, for doubly robust effects.
void keep_rows(const RunPlan& plan, const Scm& scm, const LoadedData& data) {
  const Schema& schema = scm.model.schema;
  if (plan.borrowed) {
    if (const auto rows = load_rows({plan.options().scm_run}, schema))
      save_rows(plan.folder, schema, rows->view());
  } else if (scm.regressions) {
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
  std::optional<FitWithGaps> gaps;
  if (plan.borrowed) {
    if (plan.ranks.leads()) save_scm(folder.scm(), *plan.borrowed, training.receipt());
  } else if (!plan.ranks.any(is_relied_on && fs::exists(folder.scm()))) {
    // Once a later stage has learnt from the SCM, it stays, whatever its checkpoints say.
    bool was_stopped = false;
    try {
      gaps = fill_gaps(training);
      position = fit_mechanisms(training, kind, gaps);
    } catch (const FitStopped&) {
      was_stopped = true;
    }
    if (plan.ranks.any(was_stopped)) return {.step = folder.checkpoints(kind.name).newest_step()};
  }

  const Scm& scm = training.scm.emplace(load_scm(folder, plan.record, plan.ranks));
  const std::array<Query, 2> examples = example_queries(scm);
  training.result.examples.assign(examples.begin(), examples.end());
  const LoadedData* data = plan.data.disclosed();
  if (data == nullptr || !plan.ranks.leads() || is_relied_on) return position;
  keep_rows(plan, scm, *data);
  if (training.is_asked_to_stop()) return position;
  Labels whole = gaps ? gaps->completed : complete_rows(data->labels);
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
  const Labels seen = gaps ? complete_rows(data->labels) : Labels{whole.schema, {}};
  training.result.fit = record_findings(folder, scm, whole, plan.options().seed, groups,
                                        data->dropped_rows, seen.rows() > 0 ? &seen : nullptr);
  return position;
}

std::vector<std::string> describe_scm(const RunPlan& plan) {
  if (plan.borrowed) return {"taken from " + plan.options().scm_run};
  const ScmOptions& options = plan.options().scm;
  const bool fused = uses_fused_step(options, plan.scm_placement.devices.front());
  std::vector lines = {
      fmt::format("{}, {}",
                  options.paper_wgan                ? "the paper's soft outputs and loss"
                  : options.loss == ScmLoss::hybrid ? "hybrid loss"
                                                    : "wgan-gp loss",
                  fused ? fmt::format("fused step ({})", simd_target_name()) : "autograd step")};
  if (const TablePlan tables(plan.record.schema, options.table_cells.value_or(0));
      !tables.tables.empty()) {
    if (options.counts_every_node) lines.clear();
    lines.push_back(fmt::format("{} fitted to {} of noisy counts",
                                count_of(tables.counted_nodes(), "node"),
                                count_of(std::ssize(tables.tables), "table")));
  }
  if (options.fits_regressions == true || options.counts_every_node) {
    lines.emplace_back("regressions then replace the networks, so those steps change no answer");
  }
  if (options.counts_every_node) {
    lines.emplace_back("95% intervals will cover both the noise and the chance of the rows");
  } else if (options.replicates > 0) {
    lines.push_back(fmt::format("95% intervals will come from {}",
                                count_of(options.replicates.value_or(0), "replicate")));
  } else {
    lines.push_back("answers have no intervals, because " + why_no_intervals(plan.options()));
  }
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
                if (run.scm.counts_every_node) return 0.0;
                return run.scm.paper_wgan ? run.scm.critic_updates + 1.0 : 1.0;
              },
          .place = place_scm,
          .describe = describe_scm,
          .train = train_scm};
}

}  // namespace causalgan
