#include "causalgan/scm/noisy/moment_solver.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/block_diag.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cholesky_solve.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/linalg_solve_triangular.h>

#include "causalgan/core/random.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/regression/glm.h"

namespace causalgan {
namespace {

/// The mean of weight x feature x feature. For levels, the weights are their covariances.
at::Tensor mean_gram(const at::Tensor& features, const at::Tensor& weights,
                     const at::Tensor& means) {
  const bool are_levels = means.size(0) > 1;
  std::vector<at::Tensor> blocks;
  for (const at::Tensor& own : (are_levels ? means : weights).unbind())
    blocks.push_back(weighted_gram(features, own));
  const at::Tensor gram = at::block_diag(blocks);
  if (are_levels) {
    for_each_chunk(features, [&](const at::Tensor& chunk, std::int64_t first) {
      const at::Tensor all =
          (means.narrow(1, first, chunk.size(1)).unsqueeze(1) * chunk).flatten(0, 1);
      gram.addmm_(all, all.t(), 1, -1);
    });
  }
  return gram / features.size(1);
}

at::Tensor cholesky_of(const at::Tensor& matrix) {
  matrix.diagonal().add_(1e-11 * matrix.diagonal().max() + 1e-100);
  return at::linalg_cholesky(matrix);
}

}  // namespace

at::Tensor MomentSolver::solve(const at::Tensor& start, int draws, std::uint64_t seed) const {
  constexpr int kMostSteps = 12;
  constexpr int kMostHalvings = 6;
  at::Tensor coefficients = start.clone();
  const at::Tensor precision = at::block_diag(std::vector(target.size(0), prior));
  const auto misfit_of = [&](const Moments& moments) {
    return (target - moments.means.mm(features.t()) / features.size(1)).view({-1, 1});
  };
  Moments moments = moments_of(coefficients.mm(features));
  at::Tensor root;
  for (int step = 0; step < kMostSteps; ++step) {
    const at::Tensor jacobian = mean_gram(features, moments.slopes, moments.means);
    const at::Tensor errors =
        (target.size(0) > 1 ? jacobian : mean_gram(features, moments.variances, moments.means)) /
        rows;
    errors.diagonal().add_(noise * noise);
    const at::Tensor unit = cholesky_of(errors);
    const auto whitened = [&](const at::Tensor& x) {
      return at::linalg_solve_triangular(unit, x, /*upper=*/false);
    };
    const auto loss_at = [&](const at::Tensor& point, const Moments& there) {
      return (whitened(misfit_of(there)).square().sum() + (point.mm(prior) * point).sum())
          .item<double>();
    };
    const at::Tensor slopes = whitened(jacobian);
    root = cholesky_of(slopes.t().mm(slopes) + precision);
    const at::Tensor pull =
        slopes.t().mm(whitened(misfit_of(moments))) - coefficients.mm(prior).view({-1, 1});
    at::Tensor move = at::cholesky_solve(pull, root);
    if ((pull * move).sum().item<double>() < 0.01) break;
    const double before = loss_at(coefficients, moments);
    // No predictor moves so far at once that its slope would vanish.
    move = move.reshape_as(coefficients);
    move /= std::max(move.mm(features).square().mean().sqrt().item<double>() / 2, 1.0);
    int halvings = 0;
    for (; halvings < kMostHalvings; ++halvings, move /= 2) {
      moments = moments_of((coefficients + move).mm(features));
      if (loss_at(coefficients + move, moments) < before) break;
    }
    if (halvings == kMostHalvings) break;
    coefficients = coefficients + move;
  }
  if (draws == 0) return coefficients.unsqueeze(0);
  // The draws come in opposite pairs, so that they centre on the fit.
  std::vector<float> normal(coefficients.numel() * ((draws + 1) / 2));
  std::ranges::generate(normal, [random = Random(seed)]() mutable { return random.normal(); });
  const at::Tensor half = at::linalg_solve_triangular(
      root.t(), to_tensor(normal, {coefficients.numel(), -1}, at::kCPU).to(at::kDouble),
      /*upper=*/true);
  const at::Tensor shifts =
      at::cat({0 * half.narrow(1, 0, 1), half, -half}, 1).narrow(1, 0, 1 + draws);
  return coefficients + shifts.t().reshape({1 + draws, coefficients.size(0), -1});
}

}  // namespace causalgan
