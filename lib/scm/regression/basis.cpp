#include "causalgan/scm/regression/basis.h"

#include <cmath>
#include <map>
#include <numeric>

#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr std::array kKnotQuantiles = {0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97};
constexpr int kMostPairs = 80;
constexpr int kMostCells = 300;
constexpr int kRandomHinges = 48;

/// The numbers that a categorical node's levels spell, if all of three or more do.
std::vector<float> level_numbers(const Variable& node) {
  std::vector<float> numbers;
  for (const std::string& level : node.levels) {
    const std::optional<double> number = parse_number(level);
    if (!number || std::abs(*number) > 1e6) return {};
    numbers.push_back(static_cast<float>(*number));
  }
  return numbers.size() > 2 ? numbers : std::vector<float>();
}

/// The mean and the deviation, which is 1 for a constant.
std::pair<float, float> moments(const std::vector<float>& column) {
  const auto count = static_cast<double>(column.size());
  const double mean = std::accumulate(column.begin(), column.end(), 0.0) / count;
  double squares = 0;
  for (const float x : column) squares += (x - mean) * (x - mean);
  return {mean, squares > 0 ? std::sqrt(squares / count) : 1};
}

class BasisBuilder {
  using enum Feature::Kind;

 public:
  BasisBuilder(const ScmModel& model, int node, std::span<const float> values, bool reads_network,
               int most_features)
      : schema_(model.schema),
        parents_(schema_[node].parents),
        values_(values),
        rows_(std::ssize(values) / model.nodes()),
        inputs_(input_lines(model, node, reads_network)),
        most_features_(most_features) {
    basis_.reads_network = reads_network;
  }

  Basis build() {
    add({sum, {}, {1}});
    basis_.blocks.push_back({1});
    for (int p = 0; p < std::ssize(parents_); ++p) add_parent(p);
    basis_.blocks.push_back({size()});

    for (int line = static_cast<int>(parents_.size()); line < inputs_; ++line)
      add({sum, {line}, {1, 0}});
    close_block(/*is_interaction=*/false);
    for (int p = 0; p < std::ssize(parents_); ++p) add_curve(p);
    add_pairs();
    add_cells();
    add_random_hinges();
    return std::move(basis_);
  }

 private:
  /// A feature of the linear block that stands for a parent in interactions.
  struct Axis {
    int parent;
    int line;
    std::vector<float> sorted = {};  // Its values, if it is numeric.
  };

  int size() const { return static_cast<int>(basis_.features.size()); }
  const Variable& parent(int p) const { return schema_[parents_[p]]; }

  /// Returns the new feature's line.
  int add(Feature feature) {
    basis_.features.push_back(std::move(feature));
    return inputs_ + size() - 1;
  }

  void close_block(bool is_interaction) {
    const int start = basis_.blocks.back().end;
    if (size() > most_features_) basis_.features.resize(start);
    if (size() > start) basis_.blocks.push_back({size(), is_interaction});
  }

  std::vector<float> column_of(int p) const {
    std::vector<float> column(rows_);
    for (std::int64_t r = 0; r < rows_; ++r) {
      const float value = values_[r * schema_.size() + parents_[p]];
      column[r] = parent(p).is_discrete() ? value : parent(p).winsorized(value);
    }
    return column;
  }

  void add_numeric_axis(int p, Feature feature, std::vector<float> column, float mean,
                        float deviation) {
    for (float& x : column) x = (x - mean) / deviation;
    std::ranges::sort(column);
    axes_.push_back({p, add(std::move(feature)), std::move(column)});
  }

  void add_parent(int p) {
    const Variable& node = parent(p);
    std::vector<float> column = column_of(p);
    if (node.kind == NodeKind::binary) {
      axes_.push_back({p, add({sum, {p}, {2, -2 * moments(column).first}})});
    } else if (std::vector<float> numbers = level_numbers(node); !numbers.empty()) {
      for (float& x : column) x = numbers[static_cast<std::size_t>(x)];
      const auto [mean, deviation] = moments(column);
      for (float& number : numbers) number = (number - mean) / deviation;
      add_numeric_axis(p, {lookup, {p}, numbers}, column, mean, deviation);
    } else if (node.is_discrete()) {
      for (int level = 0; level < node.features(); ++level)
        axes_.push_back({p, add({match, {p}, {static_cast<float>(level)}})});
    } else {
      add_continuous_parent(p, std::move(column));
    }
  }

  void add_continuous_parent(int p, std::vector<float> column) {
    const Variable& node = parent(p);
    // An outlier's row tells nothing about the slope among the other values.
    for (const float end : {node.winsorized(-INFINITY), node.winsorized(INFINITY)}) {
      if (std::ranges::count(column, end) > 0) add({match, {p}, {end}});
    }
    const auto [mean, deviation] = moments(column);
    const Feature plain{sum, {p}, {1 / deviation, -mean / deviation}};
    if (!node.traits.skewed) return add_numeric_axis(p, plain, std::move(column), mean, deviation);

    add(plain);
    // The logarithm starts a tenth of a typical value below the range, so that zeros stay in reach.
    const float low = node.standardise(node.range.low);
    std::vector<float> above = column;
    std::erase_if(above, [&](float x) { return x <= low; });
    std::ranges::sort(above);
    const float origin = low - (above.empty() ? 1 : above[above.size() / 2] - low) / 10;
    for (float& x : column) x = std::log(std::max(x - origin, 1e-9F));
    const auto [log_mean, log_deviation] = moments(column);
    add_numeric_axis(p, {logarithm, {p}, {origin, 1 / log_deviation, -log_mean / log_deviation}},
                     std::move(column), log_mean, log_deviation);
  }

  void add_curve(int p) {
    const Axis& axis = *std::ranges::find(axes_, p, &Axis::parent);
    if (axis.sorted.empty()) return;
    const Variable& node = parent(p);
    float last = axis.sorted.front();
    for (const double quantile : kKnotQuantiles) {
      const float knot = axis.sorted[static_cast<std::size_t>(quantile * (rows_ - 1))];
      if (knot > last && knot < axis.sorted.back()) add({hinge, {axis.line}, {1, -knot}});
      last = knot;
    }
    close_block(/*is_interaction=*/false);
    for (const double mass : node.traits.masses) add({match, {p}, {node.standardise(mass)}});
    for (std::size_t level = 0; level < node.levels.size(); ++level)
      add({match, {p}, {static_cast<float>(level)}});
    close_block(/*is_interaction=*/false);
  }

  /// Parents that come late in the graph, as treatments do, get their pairs first.
  void add_pairs() {
    const int start = size();
    for (auto second = std::ssize(axes_) - 1; second > 0; --second) {
      for (auto first = second - 1; first >= 0 && size() - start < kMostPairs; --first) {
        if (axes_[first].parent != axes_[second].parent)
          add({product, {axes_[first].line, axes_[second].line}});
      }
    }
    close_block(/*is_interaction=*/true);
  }

  void add_cells() {
    std::vector<int> discrete;
    for (int p = 0; p < std::ssize(parents_); ++p) {
      if (parent(p).is_discrete()) discrete.push_back(p);
    }
    if (discrete.size() < 2 || (discrete.size() == 2 && parent(discrete[0]).features() == 1 &&
                                parent(discrete[1]).features() == 1))
      return;
    std::map<std::vector<float>, std::int64_t> counts;
    std::vector<float> levels(discrete.size());
    for (std::int64_t r = 0; r < rows_; ++r) {
      std::ranges::transform(discrete, levels.begin(),
                             [&](int p) { return values_[r * schema_.size() + parents_[p]]; });
      ++counts[levels];
    }
    std::vector<std::pair<std::vector<float>, std::int64_t>> cells(counts.begin(), counts.end());
    std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.second; });
    cells.resize(std::clamp<std::int64_t>(most_features_ - size(), 0,
                                          std::min<std::int64_t>(std::ssize(cells), kMostCells)));
    for (const auto& [cell, count] : cells) {
      if (count > 1) add({match, discrete, cell});
    }
    close_block(/*is_interaction=*/true);
  }

  /// The directions are the same in every run, so the fit does not depend on --seed.
  void add_random_hinges() {
    std::vector<const Axis*> numeric;
    for (const Axis& axis : axes_) {
      if (!axis.sorted.empty()) numeric.push_back(&axis);
    }
    if (numeric.empty() || parents_.size() < 2) return;
    Random random(0);
    for (int i = 0; i < kRandomHinges; ++i) {
      const Axis& first = *numeric[i % numeric.size()];
      Feature feature{hinge, {first.line}, {1}};
      for (int others = 1 + i / 32; others > 0;) {
        const Axis& other = axes_[random.bits() % axes_.size()];
        if (other.parent == first.parent) continue;
        feature.lines.push_back(other.line);
        feature.numbers.push_back(random.uniform(0.5, 1.5) * (random.bits() % 2 == 0 ? 1 : -1));
        --others;
      }
      feature.numbers.push_back(random.uniform(-2, 2));
      add(std::move(feature));
    }
    close_block(/*is_interaction=*/true);
  }

  const Schema& schema_;
  const std::vector<int>& parents_;
  std::span<const float> values_;
  std::int64_t rows_;
  int inputs_;
  int most_features_;
  std::vector<Axis> axes_;
  Basis basis_;
};

}  // namespace

int Basis::additive_end() const {
  return std::prev(std::ranges::find(blocks, true, &Block::is_interaction))->end;
}

Basis choose_basis(const ScmModel& model, int node, std::span<const float> values,
                   bool reads_network, int most_features) {
  return BasisBuilder(model, node, values, reads_network, most_features).build();
}

int bound_on_features(const Schema& schema, int node, std::int64_t rows) {
  const std::vector<int>& parents = schema[node].parents;
  double axes = 0;
  double cells = 1;
  double curves = 0;
  for (const int p : parents) {
    const Variable& parent = schema[p];
    axes += parent.features();
    cells *= parent.is_discrete() ? static_cast<double>(parent.levels.size()) : 1;
    if (!parent.is_discrete() || !level_numbers(parent).empty())
      curves += static_cast<double>(kKnotQuantiles.size() + parent.traits.masses.size() + 3);
  }
  if (parents.size() < 2) return static_cast<int>(1 + axes + curves);
  return static_cast<int>(1 + axes + curves + std::min<double>(axes * (axes - 1) / 2, kMostPairs) +
                          std::min<double>({cells, kMostCells, static_cast<double>(rows) / 2}) +
                          (curves > 0 ? kRandomHinges : 0));
}

}  // namespace causalgan
