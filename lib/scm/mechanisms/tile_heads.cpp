#include "causalgan/scm/mechanisms/tile_heads.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "causalgan/scm/mechanisms/mixture.h"

namespace causalgan {
namespace {

Mixture::Head head_of_row(const Lines& head, int row) {
  Mixture::Head outputs;
  for (int k = 0; k < head.count(); ++k) outputs[k] = head[k][row];
  return outputs;
}

float score_mixture(const Variable& node, const Lines& head, const float* values,
                    const float* weights, Lines& gradient, int rows) {
  const Mixture mixture(node, network_form(node));
  double total = 0;
  for (int r = 0; r < rows; ++r) {
    Mixture::Head slopes;
    total += mixture.log_probability(head_of_row(head, r).data(), mixture.locate(values[r]),
                                     slopes.data());
    // Subnormal floats would slow the backward pass down.
    for (int k = 0; k < head.count(); ++k)
      gradient[k][r] = std::abs(slopes[k]) < 1e-20 ? 0 : static_cast<float>(weights[r] * slopes[k]);
  }
  return static_cast<float>(total);
}

}  // namespace

void TileHeads::compute_slopes(const Lines& head, int rows) {
  for (int k = 0; k < Spline::kKnots; ++k) tile_softplus(head[1 + k], scratch_[k], rows);
}

Spline TileHeads::spline(const Lines& head, int row) const {
  Spline::Slopes slopes;
  for (int k = 0; k < Spline::kKnots; ++k) slopes[k] = Spline::kLeastSlope + scratch_[k][row];
  return Spline(head[0][row], slopes);
}

void TileHeads::sample(const Variable& node, const Lines& head, float* noise, float* values,
                       int rows) {
  if (!node.traits.is_plain()) {
    const Mixture mixture(node, network_form(node));
    for (int r = 0; r < rows; ++r) values[r] = mixture.draw(head_of_row(head, r).data(), noise[r]);
    return;
  }
  switch (node.kind) {
    case NodeKind::binary:
      tile_sigmoid(head[0], values, rows);
      for (int r = 0; r < rows; ++r) values[r] = noise[r] < values[r] ? 1 : 0;
      return;
    case NodeKind::categorical:
      sample_categorical(head, noise, values, rows);
      return;
    case NodeKind::continuous:
      compute_slopes(head, rows);
      for (int r = 0; r < rows; ++r) values[r] = spline(head, r).value(noise[r]);
      return;
  }
}

void TileHeads::sample_categorical(const Lines& logits, float* noise, float* values, int rows) {
  float* best = scratch_[0];
  std::fill_n(best, rows, -std::numeric_limits<float>::infinity());
  std::fill_n(values, rows, 0.0F);
  for (int k = 0; k < logits.count(); ++k, noise += kTile) {
    tile_log(noise, noise, rows);  // Gumbel noise is -log(-log u)
    for (int r = 0; r < rows; ++r) noise[r] = -noise[r];
    tile_log(noise, noise, rows);
    for (int r = 0; r < rows; ++r) {
      const float candidate = logits[k][r] - noise[r];
      values[r] = candidate > best[r] ? static_cast<float>(k) : values[r];
      best[r] = std::max(best[r], candidate);
    }
  }
}

float TileHeads::score(const Variable& node, const Lines& head, const float* values,
                       const float* weights, Lines& gradient, int rows) {
  if (node.kind == NodeKind::binary)
    return score_binary(head[0], values, weights, gradient[0], rows);
  if (node.kind == NodeKind::categorical) {
    return score_categorical(head, values, weights, gradient, rows);
  }
  if (!node.traits.is_plain()) return score_mixture(node, head, values, weights, gradient, rows);
  return score_continuous(head, values, weights, gradient, rows);
}

float TileHeads::score_binary(const float* logits, const float* values, const float* weights,
                              float* gradient, int rows) {
  float* surprise = scratch_[0];
  tile_sigmoid(logits, gradient, rows);
  for (int r = 0; r < rows; ++r) {
    gradient[r] = weights[r] * (values[r] - gradient[r]);
    surprise[r] = (1 - 2 * values[r]) * logits[r];
  }
  tile_softplus(surprise, surprise, rows);
  return -std::reduce(surprise, surprise + rows);
}

float TileHeads::score_categorical(const Lines& logits, const float* values, const float* weights,
                                   Lines& gradient, int rows) {
  float* highest = scratch_[0];
  float* total = scratch_[1];
  std::copy_n(logits[0], rows, highest);
  for (int k = 1; k < logits.count(); ++k) {
    for (int r = 0; r < rows; ++r) highest[r] = std::max(highest[r], logits[k][r]);
  }
  std::fill_n(total, rows, 0.0F);
  for (int k = 0; k < logits.count(); ++k) {
    for (int r = 0; r < rows; ++r) gradient[k][r] = logits[k][r] - highest[r];
    tile_exp(gradient[k], gradient[k], rows);
    for (int r = 0; r < rows; ++r) total[r] += gradient[k][r];
  }
  for (int k = 0; k < logits.count(); ++k) {
    for (int r = 0; r < rows; ++r) gradient[k][r] *= -weights[r] / total[r];
  }
  tile_log(total, total, rows);
  float log_probability = 0;
  for (int r = 0; r < rows; ++r) {
    const auto level = static_cast<int>(values[r]);
    gradient[level][r] += weights[r];
    log_probability += logits[level][r] - highest[r] - total[r];
  }
  return log_probability;
}

float TileHeads::score_continuous(const Lines& head, const float* values, const float* weights,
                                  Lines& gradient, int rows) {
  compute_slopes(head, rows);
  // The derivative of softplus.
  for (int k = 0; k < Spline::kKnots; ++k) tile_sigmoid(head[1 + k], gradient[1 + k], rows);
  float log_density = 0;
  for (int r = 0; r < rows; ++r) {
    const Spline curve = spline(head, r);
    const Spline::Score score = curve.score(curve.noise(values[r]));
    log_density += score.log_density;
    gradient[0][r] = weights[r] * score.by_centre;
    for (int k = 0; k < Spline::kKnots; ++k) gradient[1 + k][r] *= weights[r] * score.by_slope[k];
  }
  return log_density;
}

}  // namespace causalgan
