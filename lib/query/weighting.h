#pragma once

#include "query/enumeration.h"

namespace causalgan {

/// Rows that all match the evidence, and how likely each makes it.
struct WeightedRows {
  std::vector<float> values;  ///< [rows, nodes]
  std::vector<double> weights;
};

/// Likelihood weighting. A row's noise depends only on the seed, its number and the node, so two
/// queries can be compared on the same individuals.
///
/// The paper's controller has no likelihood: its rows are plain samples, with weights of 0 or 1.
class Weighting {
 public:
  /// `controller` must outlive this.
  Weighting(const Controller& controller, const Query& query, std::uint64_t seed);

  const Constraints& constraints() const { return constraints_; }

  /// Rows from number `first` on. Only the nodes `wanted` and those that decide them or the
  /// evidence are sure to have values.
  WeightedRows draw(std::int64_t first, std::int64_t rows, std::span<const int> wanted) const;
  /// The same for all nodes. With `exact`, rows come from the posterior itself, and need no
  /// weights.
  WeightedRows draw_whole(std::int64_t first, std::int64_t rows,
                          const Enumeration* exact = nullptr) const;

 private:
  WeightedRows draw_nodes(std::int64_t first, std::int64_t rows, const std::vector<bool>& nodes,
                          const Enumeration* exact) const;
  WeightedRows draw_and_test(std::int64_t first, std::int64_t rows) const;

  const Controller& controller_;
  Constraints constraints_;
  std::vector<Assignment> evidence_;
  std::uint64_t seed_;
};

}  // namespace causalgan
