#include "controller/tile_critic.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include "nn/tensors.h"

namespace causalgan {

const float* TileCritic::score(const Lines& features, int rows) {
  for (int f = 0; f < features.count(); ++f) std::copy_n(features[f], rows, mlp_.input()[f]);
  mlp_.forward(weights_, rows);
  return mlp_.output()[0];
}

const Lines& TileCritic::differentiate(float weight, int rows) {
  std::fill_n(mlp_.output_gradient()[0], rows, weight);
  mlp_.differentiate(weights_, rows);
  return mlp_.input_gradient();
}

void TileCritic::add_term(const Slice& tile, const Lines& real, const Lines& fake, Sums& sums) {
  const auto rows = static_cast<int>(tile.count);
  auto* gradient = sums.gradients[ControllerObjective::kCritic].data_ptr<float>();
  const float fake_scores = add_scores(fake, tile.weight, rows, gradient);
  const float real_scores = add_scores(real, -tile.weight, rows, gradient);
  const float penalty = add_penalty(tile, real, fake, gradient);
  if (!objective_.is_last(tile.phase)) return;
  const std::span<float> scalars = floats_of(sums.scalars);
  scalars[ControllerObjective::kCriticLoss] += tile.weight * (fake_scores - real_scores);
  scalars[ControllerObjective::kPenalty] += tile.weight * penalty;
}

/// Adds the gradient of `weight` times the sum of the scores, and returns that sum.
float TileCritic::add_scores(const Lines& features, float weight, int rows, float* sums) {
  const float* scores = score(features, rows);
  std::fill_n(mlp_.output_gradient()[0], rows, weight);
  mlp_.add_gradient(weights_, sums, rows);
  return std::reduce(scores, scores + rows);
}

/// Adds the penalty's gradient, and returns its unweighted sum over the rows.
float TileCritic::add_penalty(const Slice& tile, const Lines& real, const Lines& fake,
                              float* sums) {
  const auto rows = static_cast<int>(tile.count);
  std::array<float, kTile> mix;
  for (int r = 0; r < rows; ++r) mix[r] = tile.random(Purpose::interpolation, r).uniform();
  for (int f = 0; f < fake.count(); ++f) {
    float* between = mlp_.input()[f];
    for (int r = 0; r < rows; ++r) between[r] = fake[f][r] + mix[r] * (real[f][r] - fake[f][r]);
  }
  mlp_.forward(weights_, rows);
  const Lines& slope = differentiate(1, rows);

  std::array<float, kTile> penalties{};
  for (int f = 0; f < fake.count(); ++f) {
    for (int r = 0; r < rows; ++r) penalties[r] += slope[f][r] * slope[f][r];
  }
  std::array<float, kTile> scales;  // the penalty's derivative by the slope is this times the slope
  std::fill_n(scales.begin(), rows,
              2 * tile.weight * static_cast<float>(objective_.options.penalty_weight));
  for (int r = 0; r < rows && objective_.model.is_soft(); ++r) {
    const float norm = std::sqrt(penalties[r]);
    scales[r] *= norm > 0 ? (norm - 1) / norm : 0;
    penalties[r] = (norm - 1) * (norm - 1);
  }
  for (int f = 0; f < fake.count(); ++f) {
    float* tangent = mlp_.input()[f];
    for (int r = 0; r < rows; ++r) tangent[r] = scales[r] * slope[f][r];
  }
  mlp_.add_penalty_gradient(weights_, sums, rows);
  return std::reduce(penalties.begin(), penalties.end());
}

}  // namespace causalgan
