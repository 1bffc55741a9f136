#include "causalgan/scm/mechanisms/tile_critic.h"
#include <algorithm>
#include <cmath>
#include <numeric>
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

namespace {

const float* run_critic(TileMlp& mlp, const float* weights, const Lines& features, int rows) {
  for (int f = 0; f < features.count(); ++f) std::copy_n(features[f], rows, mlp.input()[f]);
  mlp.forward(weights, rows);
  return mlp.output()[0];
}

}  // namespace

const float* TileCritic::score(const Lines& features, int rows) {
  return run_critic(mlp_, weights_, features, rows);
}

const Lines& TileCritic::differentiate(float weight, int rows) {
  std::fill_n(mlp_.output_gradient()[0], rows, weight);
  mlp_.differentiate(weights_, rows);
  return mlp_.input_gradient();
}

void TileCritic::add_term(const Slice& tile, const Lines& real, const Lines& fake, Sums& sums) {
  const auto rows = static_cast<int>(tile.count);
  auto* gradient = sums.gradients[ScmObjective::kCritic].data_ptr<float>();
  const float fake_scores = backward_scores(mlp_, fake, tile.weight, rows);
  mlp_.add_gradient(gradient, rows);
  const float real_scores = backward_scores(mlp_, real, -tile.weight, rows);
  mlp_.add_gradient(gradient, rows);
  const float penalty = seed_penalty(tile, real, fake, tile.weight);
  mlp_.add_penalty_gradient(weights_, gradient, rows);
  if (!objective_.is_last(tile.phase)) return;
  const std::span<float> scalars = floats_of(sums.scalars);
  scalars[ScmObjective::kCriticLoss] += tile.weight * (fake_scores - real_scores);
  scalars[ScmObjective::kPenalty] += tile.weight * penalty;
}

void TileCritic::show_terms(TileClipper& clipper) {
  const Mlp& layers = objective_.critic.mlp;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    clipper.watch(ScmObjective::kCritic, layers[l],
                  {at_fake_.term(l), at_real_.term(l), mlp_.penalty_term(l)});
  }
}

void TileCritic::leave_terms(const Slice& tile, const Lines& real, const Lines& fake) {
  const auto rows = static_cast<int>(tile.count);
  backward_scores(at_fake_, fake, 1, rows);
  backward_scores(at_real_, real, -1, rows);
  seed_penalty(tile, real, fake, 1);
  mlp_.push_tangents(weights_, rows);
}

/// Runs the forward and the backward pass for `weight` times the sum of the scores. Returns the
/// unweighted sum.
float TileCritic::backward_scores(TileMlp& mlp, const Lines& features, float weight,
                                  int rows) const {
  const float* scores = run_critic(mlp, weights_, features, rows);
  std::fill_n(mlp.output_gradient()[0], rows, weight);
  mlp.backward(weights_, rows);
  return std::reduce(scores, scores + rows);
}

/// Readies `mlp_` for the penalty's gradient, and returns the penalty's unweighted sum over the
/// rows.
float TileCritic::seed_penalty(const Slice& tile, const Lines& real, const Lines& fake,
                               float weight) {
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
  const float factor = 2 * weight * static_cast<float>(objective_.options.penalty_weight);
  for (int r = 0; r < rows; ++r) {
    const float norm = std::sqrt(penalties[r]);
    scales[r] = norm > 0 ? factor * ((norm - 1) / norm) : 0;
    penalties[r] = (norm - 1) * (norm - 1);
  }
  for (int f = 0; f < fake.count(); ++f) {
    float* tangent = mlp_.input()[f];
    for (int r = 0; r < rows; ++r) tangent[r] = scales[r] * slope[f][r];
  }
  return std::reduce(penalties.begin(), penalties.end());
}

}  // namespace causalgan
