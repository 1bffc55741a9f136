#include "causalgan/scm/regression/resampling.h"

#include <algorithm>

#include "causalgan/core/student.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

Resampling::Resampling(std::int64_t rows, std::span<const std::uint32_t> groups, std::uint64_t seed)
    : rows_(rows),
      groups_(groups),
      seed_(seed),
      units_(static_cast<double>(groups.empty() ? rows : std::ranges::max(groups) + 1)) {}

std::vector<double> Resampling::weights(std::int64_t replicate, double factor) const {
  std::vector<double> of_units(static_cast<std::size_t>(units_));
  Random random(seed_, Purpose::replicate, replicate, 0);
  for (double& weight : of_units) weight = -factor * std::log(random.uniform());
  if (groups_.empty()) return of_units;
  std::vector<double> of_rows(rows_);
  std::ranges::transform(groups_, of_rows.begin(), [&](std::uint32_t g) { return of_units[g]; });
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
