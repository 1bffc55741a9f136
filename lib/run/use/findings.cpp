#include "run/use/findings.h"
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <ranges>
#include "eval/graph_check.h"
#include "query/coverage.h"
#include "run/use/figure_files.h"

namespace causalgan {
namespace {

/// Returns warnings about up to three edges that the graph probably lacks. The check is skipped if
/// the data is so large that it would take more than a moment.
std::vector<std::string> graph_warnings(const Labels& data) {
  constexpr std::int64_t kMostWork = 30'000'000;
  const std::int64_t nodes = std::ssize(data.schema);
  std::vector<std::string> warnings;
  if (data.rows() * nodes * nodes > kMostWork) return warnings;
  const GraphCheck check = check_graph(data, 0.01);
  for (const Violation& violation : check.missing | std::views::take(3)) {
    if (violation.dependence.size < 0.1) break;
    warnings.push_back(
        fmt::format("The graph probably lacks an edge: {}. Answers to do may be wrong; see "
                    "causalgan graph check.",
                    violation.describe(data.schema)));
  }
  return warnings;
}

}  // namespace

LabelFit record_findings(const RunFolder& folder, const Controller& controller, const Labels& data,
                         std::uint64_t seed) {
  const LabelComparison comparison(data);
  LabelFit fit = write_label_tables(folder.samples(), controller, comparison, seed);
  std::vector<std::string> warnings = graph_warnings(data);
  const std::vector<Marginal> marginals = comparison.marginals(fit.counts);
  const Marginal worst =
      std::ranges::max(marginals, {}, [](const Marginal& m) { return std::abs(m.data - m.model); });
  if (std::abs(worst.data - worst.model) > 0.03 + 1 / std::sqrt(data.rows())) {
    warnings.push_back(
        fmt::format("The controller fits poorly: {} is {} in {:.0f}% of the data, but in {:.0f}% "
                    "of the samples.",
                    worst.node, worst.value, 100 * worst.data, 100 * worst.model));
  }
  nlohmann::ordered_json json = {{"warnings", warnings}};
  if (fit.tvd) json["tvd"] = *fit.tvd;
  for (const auto& [node, value, real, model] : marginals)
    json["marginals"].push_back(
        {{"node", node}, {"value", value}, {"data", real}, {"model", model}});
  write_file_atomically(folder.fit(), json.dump(1) + '\n');
  write_file_atomically(folder.coverage(), Coverage(data).to_json_text());
  return fit;
}

std::optional<Findings> read_findings(const RunFolder& folder) try {
  if (!fs::exists(folder.fit())) return std::nullopt;
  const auto json = nlohmann::json::parse(read_file(folder.fit()));
  Findings findings{{}, {}, json.at("warnings")};
  if (json.contains("tvd")) findings.tvd = json["tvd"].get<double>();
  for (const nlohmann::json& entry : json.at("marginals"))
    findings.marginals.push_back(
        {entry.at("node"), entry.at("value"), entry.at("data"), entry.at("model")});
  return findings;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace causalgan
