#include "causalgan/scm/mechanisms/tile_scm.h"

#include <algorithm>
#include <limits>

#include "causalgan/scm/mechanisms/mixture.h"

namespace causalgan {

TileScm::TileScm(const ScmModel& model, const float* weights)
    : model_(&model),
      weights_(weights),
      noise_(model.features()),
      values_(model.nodes()),
      mechanisms_(model.mechanisms.begin(), model.mechanisms.end()) {}

void TileScm::run_mechanisms(Interventions interventions) {
  const Schema& schema = model_->schema;
  for (int n = 0; n < model_->nodes(); ++n) {
    if (const auto set = interventions.empty() ? std::nullopt : interventions[n]) {
      std::fill_n(values_[n], rows_, *set);
      continue;
    }
    TileMlp& mlp = mechanisms_[n];
    for (int line = 0; const int p : schema[n].parents) {
      for (int r = 0; r < rows_; ++r) schema[p].encode(values_[p][r], mlp.input()[line] + r, kTile);
      line += schema[p].features();
    }
    mlp.forward(weights_, rows_);
    draw(schema[n], mlp.output(), noise_[model_->offsets[n]], values_[n]);
  }
}

void TileScm::draw(const Variable& node, const Lines& head, float* noise, float* values) {
  if (node.kind == NodeKind::categorical) {
    draw_level(head, noise, values);
  } else if (node.kind == NodeKind::binary) {
    tile_sigmoid(head[0], values, rows_);
    for (int r = 0; r < rows_; ++r) values[r] = noise[r] < values[r] ? 1 : 0;
  } else if (has_spline(node)) {
    for (int k = 0; k < Spline::kKnots; ++k) tile_softplus(head[1 + k], scratch_[k], rows_);
    for (int r = 0; r < rows_; ++r) {
      Spline::Slopes slopes;
      for (int k = 0; k < Spline::kKnots; ++k) slopes[k] = Spline::kLeastSlope + scratch_[k][r];
      values[r] = node.clamp(Spline(head[0][r], slopes).value(noise[r]));
    }
  } else {
    const Mixture mixture(node, network_form(node));
    for (int r = 0; r < rows_; ++r) {
      Mixture::Head outputs;
      for (int k = 0; k < head.count(); ++k) outputs[k] = head[k][r];
      values[r] = mixture.draw(outputs.data(), noise[r]);
    }
  }
}

void TileScm::draw_level(const Lines& logits, float* noise, float* values) {
  float* best = scratch_[0];
  std::fill_n(best, rows_, -std::numeric_limits<float>::infinity());
  std::fill_n(values, rows_, 0.0F);
  for (int k = 0; k < logits.count(); ++k, noise += kTile) {
    tile_log(noise, noise, rows_);  // Gumbel noise is -log(-log u)
    for (int r = 0; r < rows_; ++r) noise[r] = -noise[r];
    tile_log(noise, noise, rows_);
    for (int r = 0; r < rows_; ++r) {
      const float candidate = logits[k][r] - noise[r];
      values[r] = candidate > best[r] ? static_cast<float>(k) : values[r];
      best[r] = std::max(best[r], candidate);
    }
  }
}

}  // namespace causalgan
