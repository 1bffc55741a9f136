#include "causalgan/scm/checks/label_fit.h"
#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "causalgan/core/text.h"
#include "causalgan/scm/query/spelling.h"

namespace causalgan {
namespace {

constexpr std::size_t kMostCells = 12;
constexpr std::size_t kMostNodesForAllPairs = 50;
constexpr double kLargestJoint = 65'536;

double share_of(std::int64_t count, const LabelCounts& counts) {
  return static_cast<double>(count) / static_cast<double>(counts.rows);
}

/// Rounds the outputs of the paper WGAN to 0 or 1, and returns how many were within 0.05 of
/// those values already.
std::int64_t round_outputs(std::span<float> outputs) {
  std::int64_t near = 0;
  for (float& output : outputs) {
    near += output <= 0.05F || output >= 0.95F ? 1 : 0;
    output = rounded_output(output);
  }
  return near;
}

}  // namespace

std::size_t LabelComparison::Cells::of(float value) const {
  if (!of_level.empty()) return of_level[static_cast<std::size_t>(value)];
  return std::ranges::lower_bound(ends, value) - ends.begin();
}

LabelComparison::Cells LabelComparison::discrete_cells(const Labels& data, std::size_t node) {
  const std::vector<std::string>& levels = data.schema[node].levels;
  std::vector<std::size_t> kept(levels.size());
  std::iota(kept.begin(), kept.end(), 0);
  if (levels.size() > kMostCells) {
    std::vector<std::int64_t> counts(levels.size());
    for (std::int64_t r = 0; r < data.rows(); ++r)
      ++counts[static_cast<std::size_t>(data.row(r)[node])];
    std::ranges::stable_sort(kept, std::greater(),
                             [&](std::size_t level) { return counts[level]; });
    kept.resize(kMostCells - 1);
  }
  Cells cells{{}, std::vector(levels.size(), kept.size()), {}};
  for (const std::size_t level : kept) {
    cells.of_level[level] = cells.names.size();
    cells.names.push_back(levels[level]);
  }
  if (kept.size() < levels.size()) cells.names.emplace_back("(other)");
  return cells;
}

LabelComparison::Cells LabelComparison::continuous_cells(const Labels& data, std::size_t node) {
  std::vector<float> column(data.rows());
  for (std::int64_t r = 0; r < data.rows(); ++r) column[r] = data.row(r)[node];
  std::ranges::sort(column);
  Cells cells;
  const Variable& variable = data.schema[node];
  std::string above;
  auto first = column.begin();
  for (const std::size_t quarter : {1, 2, 3}) {
    const float end = column[(column.size() - 1) * quarter / 4];
    if (!cells.ends.empty() && end == cells.ends.back()) continue;
    const auto next = std::ranges::upper_bound(column, end);
    // The bound has enough digits to divide the data exactly where the cell does.
    const std::string spelled = *first == end || next == column.end()
                                    ? spell_exactly(variable, end)
                                    : spell_within(variable, end, end, *next);
    cells.names.push_back(
        *first == end ? spelled
                      : fmt::format("{}{}up to {}", above, above.empty() ? "" : " ", spelled));
    cells.ends.push_back(end);
    above = "above " + spelled;
    first = next;
  }
  const bool has_one_value = first != column.end() && *first == column.back();
  cells.names.push_back(has_one_value ? spell_exactly(variable, *first) : above);
  return cells;
}

LabelComparison::LabelComparison(const Labels& data) : schema_(data.schema) {
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    cells_.push_back(schema_[n].is_discrete() ? discrete_cells(data, n)
                                              : continuous_cells(data, n));
    if (schema_.size() > kMostNodesForAllPairs) {
      for (const int parent : schema_[n].parents) pairs_.emplace_back(parent, n);
    } else {
      for (std::size_t later = n + 1; later < schema_.size(); ++later)
        pairs_.emplace_back(n, later);
    }
  }
  data_ = no_counts();
  count(data.values, data_);
}

LabelCounts LabelComparison::no_counts() const {
  LabelCounts counts;
  for (const Cells& cells : cells_) counts.nodes.emplace_back(cells.names.size());
  for (const auto& [a, b] : pairs_)
    counts.pairs.emplace_back(cells_[a].names.size() * cells_[b].names.size());
  double combinations = 1;  // becomes 0 if a node is continuous, as that has no levels
  for (const Variable& node : schema_) {
    combinations =
        std::min(combinations * static_cast<double>(node.levels.size()), 2 * kLargestJoint);
  }
  if (combinations <= kLargestJoint) counts.joint.resize(static_cast<std::size_t>(combinations));
  return counts;
}

void LabelComparison::count(std::span<const float> values, LabelCounts& counts) const {
  std::vector<std::size_t> row(schema_.size());
  for (; !values.empty(); values = values.subspan(row.size()), ++counts.rows) {
    for (std::size_t n = 0; n < row.size(); ++n) {
      row[n] = cells_[n].of(values[n]);
      ++counts.nodes[n][row[n]];
    }
    for (std::size_t p = 0; p < pairs_.size(); ++p) {
      const auto [a, b] = pairs_[p];
      ++counts.pairs[p][row[a] * cells_[b].names.size() + row[b]];
    }
    if (counts.joint.empty()) continue;
    std::size_t combination = 0;
    for (std::size_t n = 0; n < row.size(); ++n) {
      combination = combination * schema_[n].levels.size() + static_cast<std::size_t>(values[n]);
    }
    ++counts.joint[combination];
  }
}

std::int64_t LabelComparison::ample_samples() const {
  constexpr std::int64_t kMostValues = 5'000'000;
  return std::clamp<std::int64_t>(
      std::min(3 * data_.rows, kMostValues / std::ssize(schema_)),
      std::min<std::int64_t>(20'000, 4 * kMostValues / std::ssize(schema_)), 500'000);
}

LabelFit LabelComparison::measure(const Scm& scm, std::int64_t samples, std::uint64_t seed) const {
  constexpr std::int64_t kRowsAtOnce = 4096;
  LabelFit fit{no_counts(), {}, {}};
  std::int64_t near = 0;
  for (std::int64_t first = 0; first < samples; first += kRowsAtOnce) {
    std::vector<float> values = scm.generate_unrounded(
        std::min(kRowsAtOnce, samples - first),
        [&](std::int64_t r) { return Random(seed, Purpose::sampled_labels, 0, first + r); });
    if (scm.model.is_paper_wgan()) near += round_outputs(values);
    count(values, fit.counts);
  }
  if (scm.model.is_paper_wgan()) fit.near_discrete = share_of(near, fit.counts) / scm.model.nodes();
  if (!data_.joint.empty()) fit.tvd = total_variation(data_.joint, fit.counts.joint);
  return fit;
}

LabelCounts LabelComparison::count(std::span<const float> values) const {
  LabelCounts counts = no_counts();
  count(values, counts);
  return counts;
}

double total_variation(std::span<const std::int64_t> a, std::span<const std::int64_t> b) {
  const double in_a = std::accumulate(a.begin(), a.end(), 0.0);
  const double in_b = std::accumulate(b.begin(), b.end(), 0.0);
  double distance = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    distance += std::abs(static_cast<double>(a[i]) / in_a - static_cast<double>(b[i]) / in_b);
  return distance / 2;
}

std::vector<Marginal> LabelComparison::marginals(const LabelCounts& model) const {
  std::vector<Marginal> all;
  for (std::size_t n = 0; n < schema_.size(); ++n) {
    for (std::size_t cell = 0; cell < cells(n); ++cell) {
      all.push_back({schema_[n].name, cells_[n].names[cell], share_of(data_.nodes[n][cell], data_),
                     share_of(model.nodes[n][cell], model)});
    }
  }
  return all;
}

std::string LabelComparison::fields(std::size_t node, std::size_t cell) const {
  return csv_field(schema_[node].name) + ',' + csv_field(cells_[node].names[cell]);
}

std::string LabelComparison::marginals_csv(const LabelFit& fit) const {
  std::string text = "node,value,data,model\n";
  for (const auto& [node, value, data, model] : marginals(fit.counts)) {
    text += fmt::format("{},{},{:.6f},{:.6f}\n", csv_field(node), csv_field(value), data, model);
  }
  return text;
}

std::string LabelComparison::pairs_csv(const LabelFit& fit) const {
  std::string text = "node_a,value_a,node_b,value_b,data,model\n";
  for (std::size_t p = 0; p < pairs_.size(); ++p) {
    const auto [a, b] = pairs_[p];
    const std::size_t width = cells_[b].names.size();
    for (std::size_t i = 0; i < data_.pairs[p].size(); ++i) {
      text += fmt::format("{},{},{:.6f},{:.6f}\n", fields(a, i / width), fields(b, i % width),
                          share_of(data_.pairs[p][i], data_),
                          share_of(fit.counts.pairs[p][i], fit.counts));
    }
  }
  return text;
}

}  // namespace causalgan
