#pragma once

#include <optional>
#include <string>
#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// How often values, pairs of values and whole rows occur.
struct LabelCounts {
  std::int64_t rows = 0;
  std::vector<std::vector<std::int64_t>> nodes;  ///< [node][cell]
  std::vector<std::vector<std::int64_t>> pairs;  ///< [pair][first cell * cells + second cell]
  /// The count of each combination of all nodes' levels. It is empty if a node is continuous, or if
  /// there are too many combinations.
  std::vector<std::int64_t> joint;
};

/// The result of comparing an SCM's samples with the data.
struct LabelFit {
  LabelCounts counts;
  /// The total variation distance between the joint distributions. It is set only if all nodes are
  /// discrete and have at most 65,536 combinations.
  std::optional<double> tvd;
  /// The share of the SCM's outputs that lie within 0.05 of 0 or 1. It is set only for the
  /// paper's SCM, whose outputs are not discrete.
  std::optional<double> near_discrete;
};

/// The share of rows in which a node has one value, in the data and in the model's samples.
struct Marginal {
  std::string node;
  std::string value;
  double data = 0;
  double model = 0;
};

/// Returns the total variation distance between two distributions, each given as counts of the same
/// cells.
double total_variation(std::span<const std::int64_t> a, std::span<const std::int64_t> b);

/// Compares SCMs' samples with one table of labels.
///
/// Values are counted in *cells*. A discrete node's cells are its levels, with the rarest merged if
/// there are more than 12. A continuous node's cells are the quarters of its data. All pairs of
/// nodes are counted, or with more than 50 nodes, only the pairs that an edge joins.
class LabelComparison {
 public:
  explicit LabelComparison(const Labels& data);

  /// Returns a number of samples whose noise does not exceed the data's own, as far as a limit on
  /// the work allows.
  std::int64_t ample_samples() const;
  LabelFit measure(const Scm& scm, std::int64_t samples, std::uint64_t seed) const;

  /// Counts the rows of `values`, [rows, nodes], in the same cells as `data_counts()`.
  LabelCounts count(std::span<const float> values) const;
  const LabelCounts& data_counts() const { return data_; }
  std::size_t cells(std::size_t node) const { return cells_[node].names.size(); }
  std::size_t cell_of(std::size_t node, float value) const { return cells_[node].of(value); }
  const std::vector<std::pair<std::size_t, std::size_t>>& pairs() const { return pairs_; }

  std::vector<Marginal> marginals(const LabelCounts& model) const;

  /// These two functions format the data's and the model's shares as CSV, for single nodes and for
  /// pairs of nodes.
  std::string marginals_csv(const LabelFit& fit) const;
  std::string pairs_csv(const LabelFit& fit) const;

 private:
  struct Cells {
    std::vector<std::string> names;
    std::vector<std::size_t> of_level;  // for a discrete node, the cell of each level
    std::vector<float> ends;  // for a continuous node, the upper end of each cell but the last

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
