#include "causalgan/scm/regression/resampling.h"

#include <algorithm>

#include "causalgan/core/student.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

Resampling::Resampling(std::int64_t rows, const RowsView& table, std::uint64_t seed)
    : rows_(rows),
      table_(table),
      seed_(seed),
      units_(
          static_cast<double>(table.groups.empty() ? rows : std::ranges::max(table.groups) + 1)) {}

std::vector<double> Resampling::weights(std::int64_t replicate, double factor) const {
  std::vector<double> of_units(static_cast<std::size_t>(units_));
  Random random(seed_, Purpose::replicate, replicate, 0);
  for (double& weight : of_units) weight = -factor * std::log(random.uniform());
  std::vector<double> of_rows = table_.row_weights(rows_);
  for (std::int64_t r = 0; r < rows_; ++r)
    of_rows[r] *= of_units[table_.groups.empty() ? r : table_.groups[r]];
  return of_rows;
}

Random Resampling::random(std::int64_t replicate, int node) const {
  return {seed_, Purpose::replicate, static_cast<std::uint64_t>(replicate), 1U + node};
}

std::vector<float> Resampling::widened(const at::Tensor& replicate, const at::Tensor& fit,
                                       double degrees) const {
  const double left = std::max({units_ - degrees, units_ / 2, 1.0});
  const double factor = std::sqrt((units_ + 1) / left) * student_975(left) / student_975(HUGE_VAL);
  return values_of(fit.lerp(replicate, factor).to(at::kFloat));
}

}  // namespace causalgan
