#include "causalgan/scm/checks/graph_check.h"
#include <fmt/format.h>
#include <array>
#include <map>
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Computes GraphCheck::counted_tvd as the sum of the data's excess probability over the model's. A
/// combination that the data lacks has no such excess, so only those that occur are visited.
std::optional<double> counted_tvd(const Labels& data) {
  if (!std::ranges::all_of(data.schema, &Variable::is_discrete)) return std::nullopt;
  using Shares = std::map<std::vector<float>, double>;
  Shares joint;
  for (std::int64_t r = 0; r < data.rows(); ++r)
    joint[{data.row(r).begin(), data.row(r).end()}] += 1 / static_cast<double>(data.rows());
  std::vector<double> counted(joint.size(), 1);
  for (std::size_t n = 0; n < data.schema.size(); ++n) {
    const auto key = [&](const std::vector<float>& row, bool with_node) {
      std::vector<float> values = {with_node ? row[n] : -1};
      for (const int parent : data.schema[n].parents) values.push_back(row[parent]);
      return values;
    };
    Shares table;
    for (const auto& [row, share] : joint) {
      for (const bool with_node : {false, true}) table[key(row, with_node)] += share;
    }
    for (auto product = counted.begin(); const auto& [row, share] : joint)
      *product++ *= table[key(row, true)] / table[key(row, false)];
  }
  double distance = 0;
  for (auto product = counted.begin(); const auto& [row, share] : joint)
    distance += std::max(share - *product++, 0.0);
  return distance;
}

void sort_by_size(std::vector<Violation>& violations) {
  std::ranges::stable_sort(violations, std::greater(),
                           [](const Violation& v) { return v.dependence.size; });
}

/// Returns the independences between a node and its proxies, each of which holds given fewer nodes
/// than the node's mechanism reads. If anything separates two nodes, then some of their ancestors
/// do.
std::vector<Violation> independences_of_proxies(const Schema& schema) {
  const MixedGraph graph = mixed_graph_of(schema);
  std::vector<Violation> implied;
  for (int n = 0; n < graph.size(); ++n) {
    for (const int proxy : schema[n].proxies) {
      std::vector<int> given =
          graph.blanket(n, graph.ancestors(graph.set_of(std::array{proxy, n}), graph.all()));
      if (std::ranges::count(given, proxy) == 0)
        implied.push_back({proxy, n, std::move(given), {}});
    }
  }
  return implied;
}

}  // namespace

std::string Violation::describe(const Schema& schema) const {
  std::vector<std::string> names;
  names.reserve(given.size());
  for (const int n : given) names.push_back(schema[n].name);
  const double size = dependence.size;
  return fmt::format("{} and {} are dependent{}{} (size {:.2f}, {})", schema[earlier].name,
                     schema[later].name, names.empty() ? "" : " given ", list_some(names, 6), size,
                     size >= 0.3   ? "strong"
                     : size >= 0.1 ? "moderate"
                                   : "weak");
}

GraphCheck check_graph(const Labels& data, double level, std::span<const std::uint32_t> groups) {
  constexpr int kMostMissingParents = 6;
  const Schema& schema = data.schema;
  const LabelComparison cells(data);
  GraphCheck check{.violations = {}, .missing = {}, .counted_tvd = counted_tvd(data)};
  for (int n = 0; n < std::ssize(schema); ++n) check.tests += n - std::ssize(schema[n].parents);
  std::vector<Violation> of_proxies = independences_of_proxies(schema);
  check.tests += std::ssize(of_proxies);
  for (Violation& pair : of_proxies) {
    pair.dependence =
        IndependenceTest(data, cells, pair.later, pair.given, groups).against(pair.earlier);
    pair.dependence.p_value *= static_cast<double>(check.tests);
    if (pair.dependence.p_value >= level) continue;
    check.violations.push_back(pair);
    check.missing.push_back(pair);
  }

  const auto violations_of = [&](int node, const std::vector<int>& given) {
    std::vector<Violation> found;
    if (std::ssize(given) == node) return found;
    const IndependenceTest test(data, cells, node, given, groups);
    for (int other = 0; other < node; ++other) {
      if (std::ranges::count(given, other) > 0) continue;
      Dependence dependence = test.against(other);
      dependence.p_value *= static_cast<double>(check.tests);
      if (dependence.p_value < level) found.push_back({other, node, given, dependence});
    }
    sort_by_size(found);
    return found;
  };
  for (int n = 0; n < std::ssize(schema); ++n) {
    std::vector<int> given = schema[n].parents;
    std::vector<Violation> found = violations_of(n, given);
    check.violations.insert(check.violations.end(), found.begin(), found.end());
    // One missing parent makes its own relatives look dependent on the node too. So the strongest
    // candidate is added as a parent, and the tests are repeated, for one candidate at a time.
    for (int added = 0; added < kMostMissingParents && !found.empty(); ++added) {
      check.missing.push_back(found.front());
      given.push_back(found.front().earlier);
      found = violations_of(n, given);
    }
  }
  sort_by_size(check.violations);
  sort_by_size(check.missing);
  return check;
}

}  // namespace causalgan
