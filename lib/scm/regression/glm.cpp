#include "causalgan/scm/regression/glm.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cholesky_inverse.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linalg_cholesky.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>

namespace causalgan {

void for_each_chunk(const at::Tensor& features,
                    c10::function_ref<void(const at::Tensor&, std::int64_t)> use) {
  constexpr std::int64_t kRowsAtOnce = 4096;
  for (std::int64_t first = 0; first < features.size(1); first += kRowsAtOnce)
    use(features.slice(1, first, first + kRowsAtOnce).to(at::kDouble), first);
}

at::Tensor combine_features(const at::Tensor& features, const at::Tensor& coefficients) {
  at::Tensor sums = at::empty({features.size(1)}, at::kDouble);
  for_each_chunk(features, [&](const at::Tensor& chunk, std::int64_t first) {
    sums.narrow(0, first, chunk.size(1)).copy_(chunk.t().mv(coefficients));
  });
  return sums;
}

at::Tensor weighted_sums(const at::Tensor& features, const at::Tensor& weights) {
  at::Tensor sums = at::zeros({features.size(0)}, at::kDouble);
  for_each_chunk(features, [&](const at::Tensor& chunk, std::int64_t first) {
    sums.addmv_(chunk, weights.narrow(0, first, chunk.size(1)));
  });
  return sums;
}

at::Tensor weighted_gram(const at::Tensor& features, const at::Tensor& weights) {
  at::Tensor gram = at::zeros({features.size(0), features.size(0)}, at::kDouble);
  for_each_chunk(features, [&](const at::Tensor& chunk, std::int64_t first) {
    gram.addmm_(chunk * weights.narrow(0, first, chunk.size(1)), chunk.t());
  });
  return gram;
}

Glm::Glm(const at::Tensor& features, const Response& response)
    : is_binary(response.is_binary),
      ridge(is_binary ? 0.04 : 1e-4),
      coefficients(at::zeros({features.size(0)}, at::kDouble)) {
  constexpr int kMostSteps = 30;
  const auto& [values, weights, ignored] = response;
  const auto logistic_loss = [&](const at::Tensor& logits, const at::Tensor& of) {
    return (weights.dot(at::softplus(logits) - values * logits) + ridge / 2 * of.dot(of))
        .item<double>();
  };
  at::Tensor linear = at::zeros(values.sizes(), at::kDouble);
  const auto update_rows = [&] {
    const at::Tensor means = is_binary ? linear.sigmoid() : linear;
    residuals = values - means;
    curvatures = weights * slopes(means);
  };
  update_rows();
  for (int step = 0; step < (is_binary ? kMostSteps : 1); ++step) {
    const at::Tensor hessian = weighted_gram(features, curvatures);
    hessian.diagonal().mul_(1 + 1e-11).add_(ridge);
    inverse = at::cholesky_inverse(at::linalg_cholesky(hessian));
    const at::Tensor gradient = weighted_sums(features, weights * residuals) - ridge * coefficients;
    const at::Tensor move = inverse.mv(gradient);
    const at::Tensor change = combine_features(features, move);
    double length = 1;
    const double height = is_binary ? logistic_loss(linear, coefficients) : 0;
    while (is_binary && length > 1e-4 &&
           logistic_loss(linear.add(change, length), coefficients.add(move, length)) > height)
      length /= 2;
    coefficients.add_(move, length);
    linear.add_(change, length);
    update_rows();
    if (gradient.dot(move).item<double>() < 0.01) break;
  }
  if (is_binary) return;
  const auto total = weights.sum().item<double>();
  dispersion = weights.dot(residuals.square()).item<double>() /
               std::max({total - static_cast<double>(features.size(0)), total / 10, 1.0});
}

at::Tensor Glm::predict(const at::Tensor& features) const {
  const at::Tensor linear = combine_features(features, coefficients);
  return is_binary ? linear.sigmoid() : linear;
}

at::Tensor Glm::slopes(const at::Tensor& means) const {
  return is_binary ? means * (1 - means) : means.new_ones(means.sizes());
}

}  // namespace causalgan
