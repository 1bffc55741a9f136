#include "causalgan/scm/regression/related_roots.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_solve.h>
#include <ATen/ops/ones.h>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

#include "causalgan/scm/regression/glm.h"
#include "causalgan/scm/regression/observed_rows.h"
#include "causalgan/scm/regression/terms.h"

namespace causalgan {
namespace {

/// A root's values in some rows. A missing value has the cell -1 and the middle rank.
struct Ranked {
  int node;
  int cells;
  std::vector<int> cell = {};
  std::vector<float> rank = {};  // These have a mean of 0, and their squares a mean of 1.
};

Ranked ranked(const Labels& data, int node, std::span<const std::int64_t> rows) {
  const Variable& own = data.schema[node];
  std::vector<float> sorted;
  for (const std::int64_t r : rows) {
    if (!std::isnan(data.row(r)[node])) sorted.push_back(data.row(r)[node]);
  }
  std::ranges::sort(sorted);
  Ranked result{node, own.is_discrete() ? static_cast<int>(own.levels.size()) : 4};
  double squares = 1e-30;
  for (const std::int64_t r : rows) {
    const float value = data.row(r)[node];
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    const double rank = static_cast<double>(first - sorted.begin() + (last - sorted.begin())) /
                        std::max(2.0 * static_cast<double>(sorted.size()), 1.0);
    result.cell.push_back(
        std::isnan(value) ? -1 : static_cast<int>(own.is_discrete() ? value : 4 * rank));
    // The order of a categorical node's levels may come from their names alone.
    const bool has_rank = !std::isnan(value) && own.kind != NodeKind::categorical;
    result.rank.push_back(has_rank ? static_cast<float>(rank - 0.5) : 0);
    squares += result.rank.back() * result.rank.back();
  }
  for (float& rank : result.rank)
    rank *= static_cast<float>(std::sqrt(static_cast<double>(rows.size()) / squares));
  return result;
}

double tail_of_chi_square(double value, double degrees) {
  return degrees > 0 && value > 0 ? cdf(complement(boost::math::chi_squared(degrees), value)) : 1;
}

/// The smaller p-value of the G-test and of the ranks' correlation.
double chance_of_relation(const Ranked& a, const Ranked& b) {
  std::vector<double> table(static_cast<std::size_t>(a.cells) * b.cells);
  std::vector<double> of_a(a.cells);
  std::vector<double> of_b(b.cells);
  double product = 0;
  for (std::size_t r = 0; r < a.cell.size(); ++r) {
    if (a.cell[r] < 0 || b.cell[r] < 0) continue;
    ++table[a.cell[r] * b.cells + b.cell[r]];
    ++of_a[a.cell[r]];
    ++of_b[b.cell[r]];
    product += a.rank[r] * b.rank[r];
  }
  const double rows = std::reduce(of_a.begin(), of_a.end());
  if (rows == 0) return 1;
  double deviance = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i] > 0)
      deviance += 2 * table[i] * std::log(table[i] * rows / of_a[i / b.cells] / of_b[i % b.cells]);
  }
  const auto degrees = [](const std::vector<double>& counts) {
    return static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0) - 1);
  };
  return std::min(tail_of_chi_square(deviance, degrees(of_a) * degrees(of_b)),
                  tail_of_chi_square(product * product / rows, 1));
}

}  // namespace

std::vector<std::vector<int>> find_related_roots(const Labels& data,
                                                 std::span<const float> weights) {
  constexpr double kMostWork = 3e8;
  std::vector<int> roots = all_nodes(data.schema);
  std::erase_if(roots, [&](int n) {
    return !data.schema[n].parents.empty() || !data.schema[n].siblings.empty();
  });
  if (roots.size() < 2) return {};
  const auto pairs = static_cast<double>(roots.size() * (roots.size() - 1)) / 2;
  const auto most = static_cast<std::int64_t>(std::clamp(kMostWork / pairs, 200.0, 200'000.0));
  const std::vector<std::int64_t> weighted = rows_by_weight(weights);
  std::vector<std::int64_t> rows =
      some_rows(weights.empty() ? data.rows() : std::ssize(weighted), most);
  if (!weights.empty())
    std::ranges::transform(rows, rows.begin(), [&](auto i) { return weighted[i]; });
  std::vector<Ranked> columns;
  columns.reserve(roots.size());
  for (const int n : roots) columns.push_back(ranked(data, n, rows));

  boost::disjoint_sets_with_storage<> sets(data.schema.size());
  for (const Ranked& a : columns) {
    for (const Ranked& b : std::span(&columns.front(), &a)) {
      if (sets.find_set(a.node) != sets.find_set(b.node) &&
          chance_of_relation(a, b) < 0.01 / (2 * pairs))
        sets.union_set(a.node, b.node);
    }
  }
  std::map<std::size_t, std::vector<int>> members;
  for (const int n : roots) members[sets.find_set(n)].push_back(n);
  std::vector<std::vector<int>> related;
  for (const auto& [leader, set] : members) {
    if (set.size() > 1) related.push_back(set);
  }
  return related;
}

// This is forward selection on the correlations of the parents' axes with the node's own.
std::vector<int> needless_parents(const Scm& scm, int node, std::span<const float> values,
                                  int most_features) {
  constexpr std::size_t kFew = 3;
  constexpr std::size_t kMost = 12;
  std::vector<int> left = scm.model.schema[node].parents;
  if (!scm.model.schema[node].is_related_root()) return {};
  std::vector<int> with_own = left;
  with_own.push_back(node);
  const Scm frame = regression_frame(scm.model.schema, node, with_own);
  const FeatureList list(frame, node, values);
  const at::Tensor features = list.compute(values);
  const auto rows = static_cast<double>(features.size(1));
  at::Tensor gram = weighted_gram(features, at::ones({features.size(1)}, at::kDouble));
  std::map<int, std::pair<int, int>> places = {{-1, {0, 1}}};  // The first is the constant's.
  for (const FeatureList::Axis& axis : list.axes()) {
    const int feature = list.feature_on(axis.line);
    places.try_emplace(axis.name.node, feature, 0).first->second.second = feature + 1;
  }
  const auto rows_of = [&](int n) { return gram.slice(0, places[n].first, places[n].second); };
  const auto columns_of = [&](const at::Tensor& of, int n) {
    return of.slice(1, places[n].first, places[n].second);
  };
  const auto solved = [&](int n, const at::Tensor& right) {
    const at::Tensor own = columns_of(rows_of(n), n).clone();
    own.diagonal().add_(1e-3);
    return at::linalg_solve(own, right);
  };
  for (int best = -1; best != node && with_own.size() - left.size() <= kMost;) {
    gram = gram - rows_of(best).t().mm(solved(best, rows_of(best)));
    best = node;
    // The first few are taken without evidence, as their relation need not be linear.
    double highest = with_own.size() - left.size() <= kFew ? -HUGE_VAL : 0;
    for (const int p : left) {
      if (rows_of(p).size(0) > most_features) continue;
      const at::Tensor shared = columns_of(rows_of(p), node);
      const double gain =
          rows * (solved(p, shared) * solved(node, shared.t()).t()).sum().item<double>();
      const double worth =
          gain - 2 * static_cast<double>(shared.numel()) - 2 * std::log(with_own.size());
      if (worth <= highest) continue;
      highest = worth;
      best = p;
    }
    std::erase(left, best);
    most_features -= static_cast<int>(rows_of(best).size(0));
  }
  return left;
}

}  // namespace causalgan
