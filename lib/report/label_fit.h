#pragma once

#include <optional>
#include <string>
#include "controller/controller.h"
#include "data/tables/labels.h"

namespace causalgan {

/// How often values, pairs of values and whole rows occur.
struct LabelCounts {
  std::int64_t rows = 0;
  std::vector<std::vector<std::int64_t>> nodes;  ///< [node][cell]
  std::vector<std::vector<std::int64_t>> pairs;  ///< [pair][first cell * cells + second cell]
  std::vector<std::int64_t> joint;               ///< empty if it would be too large
};

/// A controller's samples beside the data.
struct LabelFit {
  LabelCounts counts;
  /// The total variation distance between the joint distributions. Only if all nodes are discrete
  /// and have at most 65,536 combinations.
  std::optional<double> tvd;
  /// Of a soft controller: the share of its outputs that lie within 0.05 of 0 or 1.
  std::optional<double> near_discrete;
};

/// The share of the rows that have one value.
struct Marginal {
  std::string node;
  std::string value;
  double data = 0;
  double model = 0;
};

/// Between two lists of counts of the same cells.
double total_variation(std::span<const std::int64_t> a, std::span<const std::int64_t> b);

/// Compares controllers with one table.
///
/// Values are counted in *cells*: a discrete node's levels, with the rarest joined if there are
/// more than 12, or the quarters of a continuous node's data. Pairs are all of them, or with more
/// than 50 nodes, the graph's edges.
class LabelComparison {
 public:
  explicit LabelComparison(const Labels& data);

  /// Enough samples that their noise does not exceed the data's own, within a bound on the time.
  std::int64_t ample_samples() const;
  LabelFit measure(const Controller& controller, std::int64_t samples, std::uint64_t seed) const;

  /// Of other rows, `values`, and of the data.
  LabelCounts count(std::span<const float> values) const;
  const LabelCounts& data_counts() const { return data_; }
  std::size_t cells(std::size_t node) const { return cells_[node].names.size(); }
  std::size_t cell_of(std::size_t node, float value) const { return cells_[node].of(value); }
  const std::vector<std::pair<std::size_t, std::size_t>>& pairs() const { return pairs_; }

  std::vector<Marginal> marginals(const LabelCounts& model) const;

  /// Shares of the rows, as CSV.
  std::string marginals_csv(const LabelFit& fit) const;
  std::string pairs_csv(const LabelFit& fit) const;

 private:
  struct Cells {
    std::vector<std::string> names;
    std::vector<std::size_t> of_level;  // if discrete
    std::vector<float> ends;            // otherwise: where all but the last cell end

    std::size_t of(float value) const;
  };

  static Cells discrete_cells(const Labels& data, std::size_t node);
  static Cells continuous_cells(const Labels& data, std::size_t node);
  LabelCounts no_counts() const;
  void count(std::span<const float> values, LabelCounts& counts) const;
  std::string fields(std::size_t node, std::size_t cell) const;

  Schema schema_;
  std::vector<Cells> cells_;
  std::vector<std::pair<std::size_t, std::size_t>> pairs_;
  LabelCounts data_;
};

}  // namespace causalgan
