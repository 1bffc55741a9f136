#include "causalgan/scm/query/example.h"

#include <algorithm>
#include <cmath>

#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

constexpr double kRarestExample = 0.002;

/// Returns, for each level of a node, the largest shift that observing the level causes in the mean
/// of a parent's feature. A level that is too rare to show gets a negative number.
std::vector<double> parent_shifts(const Schema& schema, int node, std::span<const float> values,
                                  std::span<const float> features,
                                  const std::vector<int>& offsets) {
  const std::int64_t rows = std::ssize(values) / std::ssize(schema);
  const auto level = [&](std::int64_t r) {
    return static_cast<std::size_t>(values[r * schema.size() + node]);
  };
  std::vector<double> counts(schema[node].levels.size());
  for (std::int64_t r = 0; r < rows; ++r) ++counts[level(r)];

  std::vector<double> shifts(counts.size());
  for (const int parent : schema[node].parents) {
    for (int f = offsets[parent]; f < offsets[parent + 1]; ++f) {
      std::vector<double> sums(counts.size());
      double mean = 0;
      for (std::int64_t r = 0; r < rows; ++r) {
        sums[level(r)] += features[r * offsets.back() + f];
        mean += features[r * offsets.back() + f] / static_cast<float>(rows);
      }
      for (std::size_t k = 0; k < counts.size(); ++k) {
        shifts[k] = std::max(shifts[k], std::abs(sums[k] / std::max(counts[k], 1.0) - mean));
      }
    }
  }
  for (std::size_t k = 0; k < counts.size(); ++k) {
    if (counts[k] < kRarestExample * static_cast<double>(rows)) shifts[k] = -1;
  }
  return shifts;
}

Query set_from_mean(const Schema& schema, int node, double deviations) {
  const Variable& variable = schema[node];
  const std::string spelling = variable.format(static_cast<float>(deviations), /*digits=*/1);
  return {{{node, variable.parse(spelling).value_or(0), spelling}}, {}};
}

}  // namespace

std::array<Query, 2> example_queries(const Scm& scm) {
  const Schema& schema = scm.model.schema;
  const std::int64_t rows = std::clamp<std::int64_t>(5'000'000 / std::ssize(schema), 500, 10'000);
  const std::vector<float> values = LabelSampler(scm, {}, 0).next(rows);
  const std::vector<int> offsets = feature_offsets(schema);
  const std::vector<float> features = encode_rows(schema, values);

  const auto can_show = [&](int n) {
    return obstacle_to_counterfactuals(schema, {{{n, 0, ""}}, {}}).empty();
  };
  Assignment best;
  double best_shift = -1;
  for (int n = 0; n < std::ssize(schema); ++n) {
    if (!schema[n].is_discrete()) continue;
    std::vector<double> shifts = parent_shifts(schema, n, values, features, offsets);
    // The paper's own example, Mustache, is preferred if the graph has that node.
    if (schema[n].name == "Mustache" && shifts.back() > 0) shifts.back() = HUGE_VAL;
    const auto largest = std::ranges::max_element(shifts);
    if (*largest <= best_shift || !can_show(n)) continue;
    best_shift = *largest;
    best = {n, static_cast<float>(largest - shifts.begin()),
            schema[n].levels[largest - shifts.begin()]};
  }
  const auto continuous = std::ranges::find_if(schema, [&](const Variable& node) {
    return !node.is_discrete() && can_show(static_cast<int>(&node - schema.data()));
  });
  if (best_shift <= 0 && continuous != schema.end()) {
    const auto node = static_cast<int>(continuous - schema.begin());
    return {set_from_mean(schema, node, -1.5), set_from_mean(schema, node, 1.5)};
  }
  if (best_shift < 0) return {};
  return {Query{{}, {best}}, Query{{best}, {}}};
}

}  // namespace causalgan
