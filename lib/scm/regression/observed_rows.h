#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Rows to fit to, which something else owns.
struct RowsView {
  std::span<const float> values;               ///< [rows, nodes]
  std::span<const std::uint32_t> groups = {};  ///< Each row's, or empty.
  std::span<const float> weights = {};         ///< Each row's, or empty if all are 1.

  /// The weights of so many rows, as doubles. Several copies of the table may follow each other.
  std::vector<double> row_weights(std::int64_t rows) const;
  at::Tensor weight_tensor(std::int64_t rows) const;
};

/// A table with its rows' groups and sampling weights. Tensors have a double for each row.
struct ObservedRows {
  Labels labels;
  std::vector<std::uint32_t> groups = {};
  std::vector<float> weights = {};

  RowsView view() const { return {labels.values, groups, weights}; }
  at::Tensor column(int node) const;
  /// It is 1 where a row meets all conditions, and otherwise 0.
  at::Tensor meets(const std::vector<Assignment>& conditions) const;
};

/// Copies some rows, and numbers their groups from 0 again.
ObservedRows select_rows(const Schema& schema, const RowsView& all,
                         std::span<const std::int64_t> rows);

/// A fixed choice of `most` of so many rows, in order, or all of them if they are no more.
std::vector<std::int64_t> some_rows(std::int64_t rows, std::int64_t most);

/// Rows without weights that stand for the same population, and are about as much evidence. Each
/// occurs about as often as its weight says.
std::vector<std::int64_t> rows_by_weight(std::span<const float> weights);

}  // namespace causalgan
