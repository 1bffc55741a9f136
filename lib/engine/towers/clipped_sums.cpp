#include "causalgan/engine/towers/clipped_sums.h"
#include <ATen/ops/empty.h>
#include <cmath>
#include "causalgan/causalgan.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/privacy/snapping.h"

namespace causalgan {
namespace {

constexpr double kStatisticShare = 0.05;

/// Applies noisy_and_snapped to each of `sums`.
void add_and_snap(const at::Tensor& sums, const at::Tensor& normal, double deviation) {
  const double spacing = deviation / kPointsPerDeviation;
  if (!sums.is_cpu()) {
    sums.copy_(sums.to(at::kDouble)
                   .div_(spacing)
                   .add_(normal, kPointsPerDeviation)
                   .round_()
                   .mul_(spacing));
    return;
  }
  const double* noise = normal.data_ptr<double>();
  for (float& sum : floats_of(sums))
    sum = static_cast<float>(noisy_and_snapped(sum, *noise++, deviation));
}

}  // namespace

ClippedSums::ClippedSums(const Phase& phase, const Sums& sums)
    : gradients_(sums.gradients.size()), statistics_(phase.statistics), scalars_(sums.scalars) {
  if (phase.has_real_term && phase.clipped_groups.empty())
    throw InputError("this model cannot be trained privately");
  for (const std::size_t g : phase.clipped_groups) gradients_[g] = sums.gradients[g];
}

float ClippedSums::gradient_norm(const Phase& phase, const DpSgd& privacy) {
  return static_cast<float>(
      privacy.clip * std::sqrt(1 - kStatisticShare * static_cast<double>(phase.statistics.size())));
}

void ClippedSums::add_statistic(std::size_t scalar, const at::Tensor& values, float weight) const {
  const auto found = std::ranges::find(statistics_, scalar, &Statistic::scalar);
  if (found == statistics_.end()) return;
  scalars_[static_cast<std::int64_t>(scalar)].add_(
      values.nan_to_num(0, 0, 0).clamp_(0, found->bound).sum(), weight);
}

at::Tensor ClippedSums::draw_noise(const SecureKey& key, std::int64_t batch,
                                   ThreadTeam& team) const {
  // The size of a part is fixed, so that the noise does not depend on the number of threads.
  constexpr std::int64_t kPart = 16384;
  std::int64_t size = std::ssize(statistics_);
  for (const at::Tensor& gradient : gradients_) size += gradient.defined() ? gradient.numel() : 0;
  const at::Tensor normal = at::empty({size}, at::kDouble);
  const std::span values(normal.data_ptr<double>(), size);
  const std::int64_t parts = (size + kPart - 1) / kPart;
  team.run([&](int member) {
    // A tower on a GPU has many of the host's threads to itself.
    const std::int64_t first = parts * member / team.size();
    in_parallel(
        parts * (member + 1) / team.size() - first, [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t part = first + begin; part < first + end; ++part) {
            key.fill_normal(batch, part,
                            values.subspan(part * kPart, std::min(kPart, size - part * kPart)));
          }
        });
  });
  return normal;
}

void ClippedSums::add_noise(const at::Tensor& normal, const DpSgd& privacy, float weight) const {
  at::Tensor unused = normal.to(scalars_.device(), at::kDouble, /*non_blocking=*/true);
  const auto add = [&](const at::Tensor& sums, double sensitivity) {
    add_and_snap(sums, unused.slice(0, 0, sums.numel()), privacy.noise * sensitivity * weight);
    unused = unused.slice(0, sums.numel());
  };
  for (const at::Tensor& gradient : gradients_) {
    if (gradient.defined()) add(gradient, privacy.clip);
  }
  for (const auto& [scalar, bound] : statistics_) {
    add(scalars_.narrow(0, static_cast<std::int64_t>(scalar), 1),
        bound / std::sqrt(kStatisticShare));
  }
}

}  // namespace causalgan
