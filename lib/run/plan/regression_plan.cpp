#include "causalgan/run/plan/regression_plan.h"

#include <cmath>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/scm/noisy/noisy_tables.h"
#include "causalgan/scm/noisy/round_fit.h"
#include "causalgan/scm/regression/missing_values.h"

namespace causalgan {
namespace {

/// Reweighting groups shows their variation only where there are enough of them.
void warn_of_few_groups(const Labels& data, std::span<const std::uint32_t> groups) {
  constexpr std::uint32_t kEnoughInAll = 20;
  constexpr std::size_t kEnoughForLevel = 5;
  if (const std::uint32_t count = std::ranges::max(groups) + 1; count < kEnoughInAll)
    return log_warning("the intervals rest on only {} groups, so they are rough", count);
  std::set<int> causes;
  for (const Variable& node : data.schema) causes.insert(node.parents.begin(), node.parents.end());
  std::vector<std::string> rare;
  for (const int n : causes) {
    const Variable& node = data.schema[n];
    std::vector<std::set<std::uint32_t>> seen(node.levels.size());
    for (std::int64_t r = 0; r < data.rows() && node.is_discrete(); ++r) {
      if (std::isnan(data.row(r)[n])) continue;
      auto& of_level = seen[static_cast<std::size_t>(data.row(r)[n])];
      if (of_level.size() < kEnoughForLevel) of_level.insert(groups[r]);
    }
    for (std::size_t k = 0; k < seen.size(); ++k) {
      if (seen[k].size() < kEnoughForLevel) rare.push_back(node.name + '=' + node.levels[k]);
    }
  }
  if (rare.empty()) return;
  log_warning(
      "fewer than {} groups have {}, so intervals for the effects of that can be too narrow",
      kEnoughForLevel, list_some(rare));
}

void require_small_families(const Schema& schema, const TablePlan& tables) {
  for (const int n : all_nodes(schema)) {
    const std::int64_t size = count_round_coefficients(schema, n);
    if (tables.is_counted[n] || size <= kMostRoundCoefficients) continue;
    throw InputError(
        R"("{}" and its parents have so many levels that they need {} coefficients, and with privacy or --no-refit the limit is {}. Merge some levels with --map.)",
        schema[n].name, size, kMostRoundCoefficients);
  }
}

int replicates_of_private_run(const TablePlan& tables) {
  constexpr std::int64_t kMostCoefficients = 10'000'000;
  std::int64_t cells = 1;
  for (const TablePlan::Counts& table : tables.tables) cells += table.cells;
  return static_cast<int>(
      std::clamp<std::int64_t>(kMostCoefficients / cells, 20, kDefaultReplicates));
}

}  // namespace

void choose_private_fit(RunOptions& options, Schema& schema, std::int64_t units) {
  constexpr double kLargestTable = 65536;
  ScmOptions& scm = options.scm;
  if (scm.paper_wgan) return;
  if (!scm.table_cells && options.privacy.plans_noise()) {
    // One count for this budget has noise of about 4 / epsilon. A table is worth releasing while
    // its average cell holds four times that, or if nothing else could learn its node.
    double cells =
        std::clamp(static_cast<double>(units) * options.privacy.epsilon / 16, 32.0, 4096.0);
    for (const int n : all_nodes(schema)) {
      if (count_round_coefficients(schema, n) > kMostRoundCoefficients &&
          cells_of(schema, n) <= kLargestTable)
        cells = std::max(cells, cells_of(schema, n));
    }
    scm.table_cells = static_cast<int>(cells);
  }
  const int cells = scm.table_cells.value_or(0);
  relate_roots(schema, roots_with_common_child(schema, {schema, cells}));
  scm.is_released = (cells > 0 && options.privacy.plans_noise()) ||
                    TablePlan(schema, cells).counted_nodes() == std::ssize(schema);
}

void choose_regression_fit(RunOptions& options, const Labels& data,
                           std::span<const std::uint32_t> groups, bool is_settled) {
  constexpr double kMostSeconds = 50;
  ScmOptions& scm = options.scm;
  const bool has_noisy_replicates = options.privacy.is_on() && !scm.paper_wgan;
  const bool has_gaps = options.missing == Missing::model && has_missing_values(data);
  const char* demand = has_gaps                                      ? "--missing model"
                       : !options.dataset.weights.empty()            ? "--weights"
                       : scm.replicates > 0 && !has_noisy_replicates ? "--replicates"
                       : scm.fits_exactly == true                    ? "--refit"
                                                                     : nullptr;
  std::string obstacle = why_no_exact_fit(options);
  if (obstacle.empty() && scm.fits_exactly == false) obstacle = "--no-refit is set";
  if (demand != nullptr && !obstacle.empty())
    throw InputError("{} needs the controller to be fitted exactly, but {}", demand, obstacle);
  scm.fits_exactly = obstacle.empty();
  if (!obstacle.empty()) {
    const TablePlan tables(data.schema, scm.table_cells.value_or(0));
    if (!scm.paper_wgan && !is_settled) require_small_families(data.schema, tables);
    if (!scm.replicates)
      scm.replicates = has_noisy_replicates ? replicates_of_private_run(tables) : 0;
    return;
  }
  const RegressionFitCost cost = estimate_regression_cost(data);
  if (!groups.empty() && std::ranges::max(groups) == 0) {
    const std::string reason = fmt::format(R"(all rows have the same "{}")", options.group_by);
    if (scm.replicates > 0)
      throw InputError("--replicates needs several groups to reweight, but {}", reason);
    log_warning("answers will have no intervals, because {}", reason);
    scm.replicates = 0;
  }
  if (!scm.replicates) {
    // With fewer than 50, the intervals' own error would be too large.
    const double affordable =
        std::max(kMostSeconds - cost.fit_seconds, 10.0) / cost.replicate_seconds;
    scm.replicates = static_cast<int>(std::clamp<double>(affordable, 50, kDefaultReplicates));
  }
  if (scm.replicates > 0 && !groups.empty()) warn_of_few_groups(data, groups);
  const double seconds = cost.fit_seconds + scm.replicates.value_or(0) * cost.replicate_seconds;
  if (seconds > 3 * kMostSeconds)
    log_warning("the fit of the controller may take {} on 2 cores", format_duration(seconds));
}

std::string why_no_intervals(const RunOptions& options) {
  if (options.scm.paper_wgan) return why_no_exact_fit(options);
  if (options.scm.replicates > 0)
    return "these weights are from before the controller's stage had finished";
  return "the run has no replicates (train it with --replicates 200)";
}

}  // namespace causalgan
