#include "causalgan/run/use/findings.h"
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <ranges>
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/run/use/figure_files.h"
#include "causalgan/scm/checks/graph_check.h"
#include "causalgan/scm/checks/mechanism_fit.h"
#include "causalgan/scm/query/overlap.h"
#include "causalgan/scm/regression/observed_rows.h"

namespace causalgan {
namespace {

/// Returns warnings about up to three edges that the graph probably lacks. Of a large table it
/// checks a random part, which is enough to find any dependence that is strong enough to be told.
std::vector<std::string> graph_warnings(const Labels& data, std::span<const std::uint32_t> groups) {
  constexpr std::int64_t kMostWork = 30'000'000;
  constexpr std::int64_t kFewestRows = 300;
  const std::int64_t affordable = kMostWork / std::ssize(data.schema) / std::ssize(data.schema);
  std::vector<std::string> warnings;
  if (affordable < std::min(data.rows(), kFewestRows))
    return {
        "The graph has too many nodes to be checked while training; see causalgan graph check."};
  const ObservedRows part =
      select_rows(data.schema, {data.values, groups}, some_rows(data.rows(), affordable));
  const GraphCheck check = check_graph(part.labels, 0.01, part.groups);
  for (const Violation& violation : check.missing | std::views::take(3)) {
    if (violation.dependence.size < 0.1) break;
    warnings.push_back(
        fmt::format("The graph probably lacks an edge: {}. Answers to do may be wrong; see "
                    "causalgan graph check.",
                    violation.describe(data.schema)));
  }
  return warnings;
}

std::vector<std::string> fit_warnings(const Findings& findings, const Schema& schema,
                                      const std::vector<bool>& used) {
  constexpr std::size_t kMostInFull = 5;
  std::vector<std::string> warnings;
  std::vector<std::string> others;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    const auto found = findings.poor_fits.find(schema[n].name);
    if (!used[n] || found == findings.poor_fits.end()) continue;
    if (warnings.size() < kMostInFull) {
      warnings.push_back(
          fmt::format(R"(the mechanism of "{}" fits poorly: {})", found->first, found->second));
    } else {
      others.push_back(found->first);
    }
  }
  if (!others.empty())
    warnings.push_back(
        fmt::format("the mechanisms of these nodes fit poorly too: {}", list_some(others)));
  return warnings;
}

}  // namespace

void warn_of_poor_fits(const Findings& findings, const Schema& schema,
                       const std::vector<bool>& used) {
  for (const std::string& warning : fit_warnings(findings, schema, used))
    log_warning("{}", warning);
}

LabelFit record_findings(const RunFolder& folder, const Scm& scm, const Labels& data,
                         std::uint64_t seed, std::span<const std::uint32_t> groups,
                         std::int64_t dropped_rows, const Labels* observed) {
  const LabelComparison comparison(data);
  LabelFit fit = write_label_tables(folder.samples(), scm, comparison, seed);
  std::vector<std::string> warnings = graph_warnings(data, groups);
  const std::vector<Marginal> marginals = comparison.marginals(fit.counts);
  Findings findings;
  for (const auto& [node, text] : scm.model.is_paper_wgan()
                                      ? find_marginal_misfits(comparison, fit.counts)
                                      : find_misfits(scm, data, comparison, seed, groups))
    findings.poor_fits[data.schema[node].name] = text;
  for (const std::string& warning :
       fit_warnings(findings, data.schema, std::vector(data.schema.size(), true))) {
    log_warning("{}", warning);
    // The report shows a warning as a sentence, and each of these begins with "the".
    warnings.push_back('T' + warning.substr(1) + '.');
  }
  nlohmann::ordered_json json = {
      {"warnings", warnings}, {"poor_fits", findings.poor_fits}, {"dropped_rows", dropped_rows}};
  if (fit.tvd) json["tvd"] = *fit.tvd;
  for (const auto& [node, value, real, model] : marginals)
    json["marginals"].push_back(
        {{"node", node}, {"value", value}, {"data", real}, {"model", model}});
  write_file_atomically(folder.fit(), json.dump(1) + '\n');
  write_file_atomically(folder.overlap(),
                        Overlap(observed != nullptr ? *observed : data).to_json_text());
  return fit;
}

std::optional<Findings> read_findings(const RunFolder& folder) try {
  if (!fs::exists(folder.fit())) return std::nullopt;
  const auto json = nlohmann::json::parse(read_file(folder.fit()));
  Findings findings{{}, {}, json.at("warnings")};
  if (json.contains("poor_fits")) json["poor_fits"].get_to(findings.poor_fits);
  findings.dropped_rows = json.value("dropped_rows", std::int64_t{0});
  if (json.contains("tvd")) findings.tvd = json["tvd"].get<double>();
  for (const nlohmann::json& entry : json.at("marginals"))
    findings.marginals.push_back(
        {entry.at("node"), entry.at("value"), entry.at("data"), entry.at("model")});
  return findings;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace causalgan
