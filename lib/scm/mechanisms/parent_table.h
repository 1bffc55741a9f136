#pragma once

#include <array>
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {

/// Runs a mechanism once for each combination of its parents' values, in place of once for each
/// row. Where parents are few and discrete, that is much less work. Nothing is allocated after
/// construction.
class ParentTable {
 public:
  /// `model` must outlive this.
  ParentTable(const ScmModel& model, int node);

  /// Whether the table saves work on `rows` rows, which needs at most half as many combinations.
  bool pays_for(int rows) const { return 2 * combinations_ <= rows; }

  /// Fills `output` for the rows of `values`, which has a line for each node.
  void forward(const float* weights, const Lines& values, int rows, Lines& output);
  /// After `forward`: adds the weights' gradient to `sums`, given that of `output`.
  void add_gradient(const float* weights, const Lines& by_output, int rows, float* sums);

 private:
  const Schema* schema_;
  int node_;
  int combinations_ = 1;  // capped at kTile
  TileMlp mlp_;           // has a row for each combination
  std::array<int, kTile> of_row_{};
};

}  // namespace causalgan
