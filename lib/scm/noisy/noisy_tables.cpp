#include "causalgan/scm/noisy/noisy_tables.h"

#include <cmath>
#include <numeric>

namespace causalgan {
namespace {

std::vector<int> family_of(const Schema& schema, int node) {
  std::vector<int> family = schema[node].parents;
  family.push_back(node);
  return family;
}

/// Whether every member of the family of `node` is a parent of `child`.
bool lies_within(const Schema& schema, int node, int child) {
  const auto is_parent = [&](int n) { return std::ranges::count(schema[child].parents, n) > 0; };
  return is_parent(node) && std::ranges::all_of(schema[node].parents, is_parent);
}

std::size_t cell_of(const Schema& schema, std::span<const int> family, std::span<const float> row) {
  std::size_t cell = 0;
  for (const int n : family)
    cell = cell * schema[n].levels.size() + static_cast<std::size_t>(row[n]);
  return cell;
}

/// Adds `weight` times each cell of a table over `family` to its cell in a table over `part`.
void add_marginal(const Schema& schema, std::span<const int> family, std::span<const float> table,
                  std::span<const int> part, double weight, std::vector<double>& marginal) {
  std::vector<float> row(schema.size());
  for (std::size_t cell = 0; cell < table.size(); ++cell) {
    for (std::size_t i = family.size(), rest = cell; i-- > 0;) {
      const std::size_t levels = schema[family[i]].levels.size();
      row[family[i]] = static_cast<float>(rest % levels);
      rest /= levels;
    }
    marginal[cell_of(schema, part, row)] += weight * table[cell];
  }
}

/// Moves to the nearest counts that are not negative and have the same total. Only cutting off the
/// negative ones would leave rows of pure noise in half of the empty cells.
void make_non_negative(std::vector<double>& counts) {
  std::vector<double> sorted = counts;
  std::ranges::sort(sorted, std::greater());
  const double total = std::max(std::reduce(sorted.begin(), sorted.end()), 1.0);
  double shift = 0;
  double kept = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    kept += sorted[i];
    const double needed = (kept - total) / static_cast<double>(i + 1);
    if (sorted[i] > needed) shift = needed;
  }
  for (double& count : counts) count = std::max(count - shift, 0.0);
}

/// Adds `rows` to each combination of the parents, spread as the node's levels are overall. Where
/// the noise has left few rows, a mechanism then falls back on that, and rules nothing out.
void add_prior(std::vector<double>& counts, std::size_t levels, double rows) {
  std::vector<double> overall(levels, rows);
  for (std::size_t cell = 0; cell < counts.size(); ++cell) overall[cell % levels] += counts[cell];
  const double total = std::reduce(overall.begin(), overall.end());
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    counts[cell] += rows * overall[cell % levels] / total;
}

}  // namespace

double cells_of(const Schema& schema, int node) {
  double cells = 1;
  for (const int n : family_of(schema, node))
    cells = std::min(cells * static_cast<double>(schema[n].levels.size()), 1e18);
  return cells;
}

TablePlan::TablePlan(const Schema& schema, std::int64_t most_cells) : is_counted(schema.size()) {
  std::vector<bool> has_host(schema.size());
  double total = 0;
  for (auto n = static_cast<int>(schema.size()); n-- > 0 && most_cells > 0;) {
    const double cells = cells_of(schema, n);
    is_counted[n] =
        cells > 0 && (schema[n].parents.empty() || cells <= static_cast<double>(most_cells));
    if (!is_counted[n]) continue;
    for (const int parent : schema[n].parents) {
      if (lies_within(schema, parent, n)) has_host[parent] = true;
    }
    if (has_host[n]) continue;
    // With this power, the noise summed over all cells of all tables is least.
    tables.push_back({n, std::llround(cells), std::cbrt(cells * cells)});
    total += tables.back().share;
  }
  for (Counts& table : tables) table.share /= total;
}

double TablePlan::share() const {
  constexpr double kWeightOfOthers = 4;
  const auto others = static_cast<double>(std::ssize(is_counted) - counted_nodes());
  const auto count = static_cast<double>(tables.size());
  return count / (count + kWeightOfOthers * others);
}

std::vector<std::vector<int>> roots_with_common_child(const Schema& schema, const TablePlan& plan) {
  constexpr int kMostCoefficients = 500;
  std::vector<std::vector<int>> sets;
  for (const int n : all_nodes(schema)) {
    int features = 0;
    std::ranges::copy_if(schema[n].parents, std::back_inserter(sets.emplace_back()), [&](int p) {
      const Variable& root = schema[p];
      if (!root.parents.empty() || !root.siblings.empty() ||
          (!plan.is_counted[n] && features * root.features() > kMostCoefficients))
        return false;
      features += root.features();
      return true;
    });
  }
  std::ranges::stable_sort(sets, std::greater(), &std::vector<int>::size);
  std::vector<bool> is_taken(schema.size());
  for (std::vector<int>& set : sets) {
    std::erase_if(set, [&](int root) -> bool { return is_taken[root]; });
    for (const int root : set) is_taken[root] = set.size() > 1;
  }
  std::erase_if(sets, [](const std::vector<int>& set) { return set.size() < 2; });
  return sets;
}

CountTables release_tables(const TablePlan& plan, const Labels& labels,
                           std::span<const std::int64_t> rows, Release& release, double share) {
  CountTables noisy;
  for (const auto& [node, cells, own_share] : plan.tables) {
    const std::vector<int> family = family_of(labels.schema, node);
    std::vector<double> counts(cells);
    for (const std::int64_t row : rows) ++counts[cell_of(labels.schema, family, labels.row(row))];
    release.add_noise(counts, /*sensitivity=*/1, share * own_share);
    noisy.emplace_back(counts.begin(), counts.end());
  }
  return noisy;
}

CountTables estimate_families(const TablePlan& plan, const Schema& schema, const CountTables& noisy,
                              double noise) {
  constexpr double kPriorRowsPerDeviation = 0.25;
  CountTables families(schema.size());
  for (int n = 0; n < std::ssize(schema); ++n) {
    if (!plan.is_counted[n]) continue;
    // Every table that holds the family gives an estimate, which counts by its precision.
    std::vector<double> counts(std::llround(cells_of(schema, n)));
    double precision = 0;
    for (std::size_t t = 0; t < plan.tables.size(); ++t) {
      const auto& [host, cells, share] = plan.tables[t];
      if (host != n && !lies_within(schema, n, host)) continue;
      const double weight = share * static_cast<double>(counts.size()) / static_cast<double>(cells);
      add_marginal(schema, family_of(schema, host), noisy[t], family_of(schema, n), weight, counts);
      precision += weight;
    }
    for (double& count : counts) count /= precision;
    make_non_negative(counts);
    add_prior(counts, schema[n].levels.size(),
              kPriorRowsPerDeviation * noise / std::sqrt(precision));
    families[n].assign(counts.begin(), counts.end());
  }
  return families;
}

}  // namespace causalgan
