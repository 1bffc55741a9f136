#include "causalgan/image/gan/start/label_geometry.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_eigh.h>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/modulated/safe_augmentations.h"
#include "causalgan/image/gan/start/score_mixture.h"
#include "causalgan/scm/mechanisms/reference_labels.h"

namespace causalgan {

LabelGeometry::LabelGeometry(const Scm& scm, std::uint64_t seed) : seed_(seed) {
  const Schema& schema = scm.model.schema;
  samples_ = label_features(schema, reference_labels(scm, 10'000, seed)).to(at::kDouble);
  mean = samples_.mean(0);
  const at::Tensor centred = samples_ - mean;
  const auto [variances, axes] = at::linalg_eigh(centred.t().mm(centred) / centred.size(0));
  // Features that never vary are left out, and those of rare levels are not enlarged without limit.
  const at::Tensor varies = (variances > 1e-6).nonzero().flatten();
  whitening = (axes / (variances.clamp_min(0) + 0.02).sqrt()).index_select(1, varies);

  // An image's class changes its look more than a binary label or a number does.
  std::vector<float> factors;
  for (const Variable& node : schema)
    factors.insert(factors.end(), node.features(), node.kind == NodeKind::categorical ? 4 : 1);
  metric = to_tensor(factors, {-1}, at::kCPU).to(at::kDouble);
}

at::Tensor LabelGeometry::regressors(const at::Tensor& features) const {
  return at::cat({features.new_ones({features.size(0), 1}), (features - mean).mm(whitening)}, 1);
}

double LabelGeometry::usual_length() const {
  return regressors(samples_).norm(2, {1}).quantile(0.8).item<double>();
}

at::Tensor LabelGeometry::find_cells(std::int64_t count) const {
  const at::Tensor points = samples_ * metric;
  Random random(seed_, Purpose::label_cells, 0, 0);
  // As in k-means++, a row is taken with a probability in proportion to its squared distance from
  // those taken so far. Of several such rows, the one that brings the others nearest wins.
  at::Tensor centres = points.slice(0, 0, 1);
  at::Tensor gaps = (points - centres).square().sum(1);
  while (centres.size(0) < count && gaps.sum().item<double>() > 0) {
    const at::Tensor cumulative = gaps.cumsum(0);
    at::Tensor best;
    at::Tensor best_gaps = gaps;
    for (int attempt = 0; attempt < 8; ++attempt) {
      const at::Tensor below = cumulative < cumulative[-1] * random.fine_uniform();
      const at::Tensor point = points.narrow(0, below.sum().item<std::int64_t>(), 1);
      const at::Tensor left = gaps.minimum((points - point).square().sum(1));
      if (best.defined() && (left.sum() >= best_gaps.sum()).item<bool>()) continue;
      best = point;
      best_gaps = left;
    }
    centres = at::cat({centres, best});
    gaps = best_gaps;
  }
  for (int round = 0; round < 10; ++round) {
    const at::Tensor nearest = distances_to(centres, points).argmin(1);
    const at::Tensor sizes = nearest.bincount({}, centres.size(0)).unsqueeze(1);
    const at::Tensor sums = centres.new_zeros(centres.sizes()).index_add_(0, nearest, points);
    centres = (sums / sizes.clamp_min(1)).where(sizes > 0, centres);
  }
  return centres;
}

}  // namespace causalgan
