#include "causalgan/run/plan/regression_plan.h"

#include <cmath>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/options/defaults.h"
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

}  // namespace

void choose_regression_fit(RunOptions& options, const Labels& data,
                           std::span<const std::uint32_t> groups) {
  constexpr double kMostSeconds = 50;
  ScmOptions& scm = options.scm;
  const bool has_gaps = options.missing == Missing::model && has_missing_values(data);
  const char* demand = has_gaps                           ? "--missing model"
                       : !options.dataset.weights.empty() ? "--weights"
                       : scm.replicates > 0               ? "--replicates"
                       : scm.fits_regressions == true     ? "--refit"
                                                          : nullptr;
  std::string obstacle =
      scm.fits_regressions == false ? "--no-refit is set" : why_no_regression_fit(options);
  const RegressionFitCost cost =
      obstacle.empty() ? estimate_regression_cost(data) : RegressionFitCost();
  if (!cost.too_large.empty())
    obstacle = fmt::format(R"("{}" and its parents have too many levels for it)", cost.too_large);
  if (demand != nullptr && !obstacle.empty())
    throw InputError("{} needs the controller to be refitted, but {}", demand, obstacle);
  if (!cost.too_large.empty() && !scm.fits_regressions)
    log_warning(
        "networks must answer, with larger errors and no intervals, as the regression fit is ruled "
        "out: {}",
        obstacle);
  scm.fits_regressions = obstacle.empty();
  if (scm.fits_regressions == true && !groups.empty() && std::ranges::max(groups) == 0) {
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
    scm.replicates = scm.fits_regressions == false
                         ? 0
                         : static_cast<int>(std::clamp<double>(affordable, 50, kDefaultReplicates));
  }
  if (scm.replicates > 0 && !groups.empty()) warn_of_few_groups(data, groups);
  if (scm.fits_regressions == true && options.scm_stage.steps == 0)
    options.scm_stage.steps = kStepsOfUnreadNetworks;
  const double seconds = cost.fit_seconds + scm.replicates.value_or(0) * cost.replicate_seconds;
  if (scm.fits_regressions == true && seconds > 3 * kMostSeconds)
    log_warning("the refit of the controller may take {} on 2 cores", format_duration(seconds));
}

std::string why_no_intervals(const RunOptions& options) {
  if (const std::string reason = why_no_regression_fit(options); !reason.empty()) return reason;
  if (options.scm.replicates > 0)
    return "these weights are from before the controller's stage had finished";
  return "the run has no replicates (train it with --replicates 200)";
}

}  // namespace causalgan
