#include "causalgan/scm/mechanisms/parent_table.h"
#include <algorithm>

namespace causalgan {

// A combination's number has a digit for each parent, and the last parent's is the lowest.
ParentTable::ParentTable(const ScmModel& model, int node)
    : schema_(&model.schema), node_(node), mlp_(model.mechanisms[node]) {
  const std::vector<int>& parents = model.schema[node].parents;
  for (const int parent : parents) {
    const Variable& variable = model.schema[parent];
    const std::int64_t levels = variable.is_discrete() ? std::ssize(variable.levels) : kTile;
    combinations_ = static_cast<int>(std::min<std::int64_t>(combinations_ * levels, kTile));
  }
  for (int k = 0; k < combinations_ && pays_for(kTile); ++k) {
    for (int line = 0, place = combinations_; const int parent : parents) {
      const Variable& variable = model.schema[parent];
      const auto levels = static_cast<int>(variable.levels.size());
      place /= levels;
      variable.encode(static_cast<float>(k / place % levels), mlp_.input()[line] + k, kTile);
      line += variable.features();
    }
  }
}

void ParentTable::forward(const float* weights, const Lines& values, int rows, Lines& output) {
  std::array<float, kTile> numbers{};
  for (const int parent : (*schema_)[node_].parents) {
    const auto levels = static_cast<float>((*schema_)[parent].levels.size());
    for (int r = 0; r < rows; ++r) numbers[r] = numbers[r] * levels + values[parent][r];
  }
  std::ranges::copy(numbers, of_row_.begin());
  mlp_.forward(weights, combinations_);
  for (int line = 0; line < output.count(); ++line) {
    for (int r = 0; r < rows; ++r) output[line][r] = mlp_.output()[line][of_row_[r]];
  }
}

void ParentTable::add_gradient(const float* weights, const Lines& by_output, int rows,
                               float* sums) {
  for (int line = 0; line < by_output.count(); ++line) {
    float* total = mlp_.output_gradient()[line];
    std::fill_n(total, combinations_, 0.0F);
    for (int r = 0; r < rows; ++r) total[of_row_[r]] += by_output[line][r];
  }
  mlp_.backward(weights, combinations_);
  mlp_.add_gradient(sums, combinations_);
}

}  // namespace causalgan
