#pragma once

#include "causalgan/scm/query/enumeration.h"

namespace causalgan {

/// Rows that were drawn to match the evidence. A row's weight is the likelihood of the evidence in
/// that row.
struct WeightedRows {
  std::vector<float> values;  ///< [rows, nodes]
  std::vector<double> weights;
};

/// Samples a query by likelihood weighting. A row's noise depends only on the seed, the row's
/// number and the node, so two queries can be compared on the same individuals.
///
/// The paper WGAN has no likelihood: its rows are plain samples, with weights of 0 or 1.
class Weighting {
 public:
  /// `scm` must outlive this object.
  Weighting(const Scm& scm, const Query& query, std::uint64_t seed);

  const Constraints& constraints() const { return constraints_; }

  /// Draws `rows` rows, starting at row number `first`. Only the nodes in `wanted`, and those that
  /// they or the evidence depend on, are sure to have values.
  WeightedRows draw(std::int64_t first, std::int64_t rows, std::span<const int> wanted) const;
  /// Draws rows like `draw`, but with a value for every node. With `exact`, the rows come from the
  /// posterior itself, and need no weights.
  WeightedRows draw_whole(std::int64_t first, std::int64_t rows,
                          const Enumeration* exact = nullptr) const;

 private:
  WeightedRows draw_nodes(std::int64_t first, std::int64_t rows, const std::vector<bool>& nodes,
                          const Enumeration* exact) const;
  WeightedRows draw_and_test(std::int64_t first, std::int64_t rows) const;

  const Scm& scm_;
  Constraints constraints_;
  std::vector<Assignment> evidence_;
  std::uint64_t seed_;
};

}  // namespace causalgan
