#include "causalgan/scm/regression/observed_rows.h"

#include <ATen/ops/tensor.h>

#include <map>

#include "causalgan/core/random.h"

namespace causalgan {

std::vector<double> RowsView::row_weights(std::int64_t rows) const {
  std::vector<double> all(rows, 1);
  for (std::size_t r = 0; r < all.size() && !weights.empty(); ++r)
    all[r] = weights[r % weights.size()];
  return all;
}

at::Tensor RowsView::weight_tensor(std::int64_t rows) const {
  return at::tensor(row_weights(rows), at::kDouble);
}

at::Tensor ObservedRows::column(int node) const {
  std::vector<double> numbers(labels.rows());
  for (std::int64_t r = 0; r < labels.rows(); ++r) numbers[r] = labels.row(r)[node];
  return at::tensor(numbers, at::kDouble);
}

at::Tensor ObservedRows::meets(const std::vector<Assignment>& conditions) const {
  std::vector<double> met(labels.rows(), 1);
  for (const Assignment& condition : conditions) {
    for (std::int64_t r = 0; r < labels.rows(); ++r) {
      if (!condition.holds(labels.schema[condition.node], labels.row(r)[condition.node]))
        met[r] = 0;
    }
  }
  return at::tensor(met, at::kDouble);
}

ObservedRows select_rows(const Schema& schema, const RowsView& all,
                         std::span<const std::int64_t> rows) {
  ObservedRows some{{schema, {}}};
  some.labels.values.reserve(rows.size() * schema.size());
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (const std::int64_t r : rows) {
    std::ranges::copy(all.values.subspan(r * schema.size(), schema.size()),
                      std::back_inserter(some.labels.values));
    if (!all.groups.empty())
      some.groups.push_back(numbers.try_emplace(all.groups[r], numbers.size()).first->second);
    if (!all.weights.empty()) some.weights.push_back(all.weights[r]);
  }
  return some;
}

std::vector<std::int64_t> some_rows(std::int64_t rows, std::int64_t most) {
  std::vector<std::int64_t> chosen;
  Random random(0);
  for (std::int64_t r = 0; r < rows; ++r) {
    if (random.fine_uniform() * static_cast<double>(rows - r) <
        static_cast<double>(most - std::ssize(chosen)))
      chosen.push_back(r);
  }
  return chosen;
}

std::vector<std::int64_t> rows_by_weight(std::span<const float> weights) {
  std::vector<std::int64_t> rows;
  double total = 0.5;
  for (std::int64_t r = 0; const float weight : weights) {
    total += weight;
    rows.resize(static_cast<std::size_t>(total), r++);
  }
  return rows;
}

}  // namespace causalgan
