#include "causalgan/scm/noisy/table_regressions.h"

#include <cmath>
#include <random>

namespace causalgan {
namespace {

/// The first feature is the number of the parents' combination. Each later one marks one of those.
Regression layout_of(const Schema& schema, int node) {
  const std::vector<int>& parents = schema[node].parents;
  Feature index;
  float combinations = 1;
  for (auto line = static_cast<int>(parents.size()); line-- > 0;) {
    index.lines.push_back(line);
    index.numbers.push_back(combinations);
    combinations *= static_cast<float>(schema[parents[line]].levels.size());
  }
  index.numbers.push_back(0);
  Regression regression{.features = {index}};
  for (int k = 0; k < static_cast<int>(combinations); ++k) {
    regression.features.push_back(
        {Feature::Kind::match, {static_cast<int>(parents.size())}, {static_cast<float>(k)}});
  }
  for (int output = 0; output < schema[node].features(); ++output)
    regression.predictors.push_back({{output}, static_cast<int>(regression.features.size())});
  return regression;
}

std::vector<float> logits_of(const Variable& node, std::span<const float> counts) {
  const auto log_count = [&](std::size_t cell) { return std::log(std::max(counts[cell], 1e-20F)); };
  std::vector<float> logits;
  for (int output = 0; output < node.features(); ++output) {
    logits.push_back(0);
    for (std::size_t first = 0; first < counts.size(); first += node.levels.size()) {
      logits.push_back(node.kind == NodeKind::binary ? log_count(first + 1) - log_count(first)
                                                     : log_count(first + output));
    }
  }
  return logits;
}

}  // namespace

Regressions regressions_of_tables(const TablePlan& plan, const Schema& schema,
                                  const CountTables& noisy, double noise, int replicates,
                                  std::uint64_t seed) {
  Regressions regressions(schema.size());
  const auto add_fit = [&](const CountTables& families) {
    for (const int n : all_nodes(schema)) {
      if (!plan.is_counted[n]) continue;
      if (regressions[n].fits.empty()) regressions[n] = layout_of(schema, n);
      regressions[n].fits.push_back(logits_of(schema[n], families[n]));
    }
  };
  add_fit(estimate_families(plan, schema, noisy, noise));

  Random random(seed);
  std::mt19937_64 engine(random.bits());
  for (; replicates > 0; --replicates) {
    CountTables drawn = noisy;
    for (std::size_t t = 0; t < drawn.size(); ++t) {
      const auto deviation = static_cast<float>(noise / std::sqrt(plan.tables[t].share));
      for (float& count : drawn[t]) count += deviation * random.normal();
    }
    CountTables families = estimate_families(plan, schema, drawn, noise);
    // Gamma values in proportion follow a Dirichlet distribution.
    for (std::vector<float>& counts : families) {
      for (float& count : counts)
        count = static_cast<float>(std::gamma_distribution(double{count})(engine));
    }
    add_fit(families);
  }
  return regressions;
}

}  // namespace causalgan
