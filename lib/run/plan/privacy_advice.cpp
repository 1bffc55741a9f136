#include "causalgan/run/plan/privacy_advice.h"

#include <fmt/format.h>

#include <cmath>

#include "causalgan/core/text.h"
#include "causalgan/scm/noisy/noisy_tables.h"

namespace causalgan {
namespace {

// Each of these is a number of rows for each unit of noise. They are rules of thumb.
constexpr double kRowsForCell = 10;
constexpr double kRowsForGradients = 100;
constexpr double kRowsForImages = 2000;

/// The noise of one sum over all rows that would cost as much as the charges with these names.
double equivalent_noise(const Ledger& ledger, std::initializer_list<std::string_view> names) {
  Ledger part = ledger;
  std::erase_if(part.charges,
                [&](const Charge& charge) { return std::ranges::count(names, charge.stage) == 0; });
  const double epsilon = part.epsilon().value_or(0);
  if (epsilon <= 0) return kMostNoise;
  double low = kLeastNoise;
  double high = kMostNoise;
  while (high > 1.05 * low) {
    const Mechanism middle{1, std::sqrt(low * high), 1};
    (epsilon_of({&middle, 1}, ledger.delta, Accountant::rdp) > epsilon ? low : high) = middle.noise;
  }
  return 0.92 * high;  // The quick accountant asks for about this much more noise.
}

}  // namespace

std::vector<std::string> budget_warnings(const RunPlan& plan) {
  if (!plan.privacy || !plan.privacy->planned.epsilon()) return {};
  const Ledger& ledger = plan.privacy->planned;
  const Schema& schema = plan.record.schema;
  const auto units = static_cast<double>(ledger.units);
  const char* unit = ledger.group_by.empty() ? "row" : "group";
  std::vector<std::string> warnings;
  const auto warn_below = [&](double needed, const std::string& result) {
    if (units >= needed) return;
    const double step = std::pow(10.0, std::floor(std::log10(needed)) - 1);
    warnings.push_back(fmt::format(
        "the privacy budget is too small for about {}: {}. To avoid that, it takes about {}, or "
        "a higher --dp-epsilon.",
        count_of(ledger.units, unit), result,
        count_of(std::llround(std::ceil(needed / step) * step), unit)));
  };

  const TablePlan tables(schema, plan.options().scm.table_cells.value_or(0));
  const bool is_released = plan.options().scm.is_released;
  if (const Charge* charge = ledger.open_charge(kTablesCharge);
      charge != nullptr && !tables.tables.empty()) {
    const TablePlan::Counts& largest =
        *std::ranges::max_element(tables.tables, {}, &TablePlan::Counts::cells);
    const double noise =
        charge->mechanism.noise / std::sqrt(largest.share * (is_released ? tables.share() : 1));
    warn_below(kRowsForCell * noise * static_cast<double>(largest.cells),
               fmt::format(R"(each of the {} counts of "{}"{} will be off by about {:.2g}, so )"
                           "answers about all but its common values will not be reliable",
                           largest.cells, schema[largest.node].name,
                           schema[largest.node].parents.empty() ? "" : " with its parents", noise));
  }
  if (const std::int64_t others = std::ssize(schema) - tables.counted_nodes(); others > 0) {
    warn_below(
        kRowsForGradients * std::sqrt(others) *
            equivalent_noise(ledger, {is_released ? kTablesCharge : kScmStage}),
        fmt::format("noise will hide much of what the causes of {} do, and intervals will be wide",
                    count_of(others, "node")));
  }
  if (plan.options().images) {
    warn_below(kRowsForImages * equivalent_noise(ledger, {kImagesCharge, kImageStage}),
               "the pictures will not be clear");
  }
  return warnings;
}

}  // namespace causalgan
