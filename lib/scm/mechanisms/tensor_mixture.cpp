#include "causalgan/scm/mechanisms/tensor_mixture.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/special_log_ndtr.h>
#include <ATen/ops/special_ndtri.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <numbers>

#include "causalgan/scm/mechanisms/mixture.h"

namespace causalgan {
namespace {

/// Doubles are needed because a step can be a tiny part of a deviation.
struct TensorMixture {
  TensorMixture(const Variable& node, const at::Tensor& outputs)
      : form(network_form(node)), mixture(node, form) {
    const at::Tensor head = outputs.to(at::kDouble);
    const int count = form.components;
    const double first = mixture.mean_start(0);
    means = head.narrow(1, 0, count) + first +
            at::arange(count, head.options()) * (mixture.mean_start(1) - first);
    deviations = (head.narrow(1, count, count) + mixture.deviation_start())
                     .clamp_max(Mixture::kLargestLogDeviation)
                     .exp() +
                 Mixture::kLeastDeviation;
    log_weights = head.slice(1, 2 * count).log_softmax(1);
  }

  at::Tensor deviations_from_means(const at::Tensor& values) const {
    const at::Tensor warped =
        form.logarithmic ? (1 - values / mixture.origin()).clamp_min(1e-30).log() : values;
    return (warped - means) / deviations;
  }

  /// Each component's log likelihood. `is_density` marks the rows that have no interval.
  at::Tensor component_logs(const at::Tensor& x, const at::Tensor& is_density) const {
    const double half = mixture.step() / 2;
    const at::Tensor z = deviations_from_means(x);
    at::Tensor density = -z.square() / 2 - deviations.log() - std::log(2 * std::numbers::pi) / 2;
    if (form.logarithmic) density = density - (x - mixture.origin()).clamp_min(1e-30).log();

    // Finite stand-ins for infinity, and for the intervals of densities, keep gradients finite.
    const at::Tensor from = deviations_from_means(x - half);
    const at::Tensor to = deviations_from_means(x + half);
    const at::Tensor low = at::where(x == mixture.low(), to.detach().clamp_max(0) - 40, from)
                               .masked_fill(is_density, 0);
    const at::Tensor high = at::where(x == mixture.high(), from.detach().clamp_min(0) + 40, to)
                                .masked_fill(is_density, 1);
    const at::Tensor mirrored = low + high > 0;
    const at::Tensor upper = at::special_log_ndtr(at::where(mirrored, -low, high));
    const at::Tensor lower = at::special_log_ndtr(at::where(mirrored, -high, low));
    return at::where(is_density, density, upper + (-(lower - upper).expm1()).log());
  }

  MixtureForm form;
  Mixture mixture;
  at::Tensor means;
  at::Tensor deviations;
  at::Tensor log_weights;
};

}  // namespace

at::Tensor sample_mixture(const Variable& node, const at::Tensor& head, const at::Tensor& noise) {
  const TensorMixture all(node, head);
  const Mixture& mixture = all.mixture;
  const at::Tensor weights = all.log_weights.exp();
  const at::Tensor ends = weights.cumsum(1);
  const at::Tensor piece = (ends < noise).sum(1, /*keepdim=*/true).clamp_max(mixture.pieces() - 1);
  const at::Tensor within =
      (1 - (ends.gather(1, piece) - noise) / weights.gather(1, piece)).clamp(1e-15, 1 - 1e-15);

  at::Tensor values = at::zeros_like(within);
  if (mixture.components() > 0) {
    const at::Tensor k = piece.clamp_max(mixture.components() - 1);
    values = all.means.gather(1, k) + all.deviations.gather(1, k) * at::special_ndtri(within);
    if (all.form.logarithmic) values = -mixture.origin() * values.expm1();
    values = values.clamp(mixture.low(), mixture.high());
    if (const double step = node.traits.step; step > 0) {
      const at::Tensor steps = ((values - mixture.low()) / mixture.step()).round();
      values = (node.range.low + steps * step - node.mean) / node.scale;
    }
  }
  int next = mixture.components();
  for (const double mass : node.traits.masses)
    values = values.masked_fill(piece == next++, node.standardise(mass));
  const at::Tensor place = (within * std::ssize(node.traits.outliers)).floor();
  for (int i = 0; const double outlier : node.traits.outliers)
    values = values.masked_fill((piece == next) & (place == i++), node.standardise(outlier));
  return values.to(head.scalar_type());
}

at::Tensor mixture_log_probability(const Variable& node, const at::Tensor& head,
                                   const at::Tensor& values) {
  constexpr double kImpossible = -1e30;
  const TensorMixture all(node, head);
  const Mixture& mixture = all.mixture;
  const at::Tensor x = values.to(at::kFloat).to(at::kDouble);

  // For each piece after the components, the share of it that has the row's value.
  std::vector<at::Tensor> shares = {x.narrow(1, 0, 0)};
  for (const double mass : node.traits.masses)
    shares.push_back((x == node.standardise(mass)).to(at::kDouble));
  at::Tensor of_outliers = at::zeros_like(x);
  for (const double outlier : node.traits.outliers)
    of_outliers = of_outliers + (x == node.standardise(outlier));
  if (!node.traits.outliers.empty())
    shares.push_back(of_outliers / std::ssize(node.traits.outliers));
  const at::Tensor exact = at::cat(shares, 1);

  const at::Tensor is_density =
      (x != mixture.low()) & (x != mixture.high()) & (mixture.step() == 0);
  const at::Tensor is_outlier = of_outliers > 0;
  const at::Tensor is_exact = is_outlier | (is_density & (exact.sum(1, /*keepdim=*/true) > 0));
  const at::Tensor logs =
      at::cat({all.component_logs(x.masked_fill(is_outlier, 0), is_density | is_outlier)
                   .masked_fill(is_exact, kImpossible),
               exact.log().clamp_min(kImpossible)},
              1);
  return (logs + all.log_weights).logsumexp(1, /*keepdim=*/true).to(head.scalar_type());
}

}  // namespace causalgan
