#include "causalgan/scm/mechanisms/tile_mlp.h"

#include <algorithm>

namespace causalgan {
namespace {

/// The padding must add nothing to a sum over rows.
void clear_padding(Lines& lines, int rows) {
  const int padded = (rows + kTilePadding - 1) / kTilePadding * kTilePadding;
  for (int line = 0; line < lines.count(); ++line)
    std::fill(lines[line] + rows, lines[line] + padded, 0.0F);
}

}  // namespace

TileMlp::TileMlp(const Mlp& mlp) : mlp_(&mlp) {
  activations_.emplace_back(mlp.front().inputs);
  for (const Dense& dense : mlp) activations_.emplace_back(dense.outputs);
  deltas_ = activations_;
  tangents_.assign(activations_.begin() + 1, activations_.end() - 1);
}

void TileMlp::forward(const float* weights, int rows) {
  for (std::size_t l = 0; l < mlp_->size(); ++l) {
    const Dense& dense = (*mlp_)[l];
    Lines* out = &activations_[l + 1];
    tile_product({weights + dense.weight.offset, dense.inputs, 1,
                  dense.bias ? weights + dense.bias->offset : nullptr, &activations_[l], out,
                  l + 1 < mlp_->size() ? out : nullptr},
                 rows);
  }
}

void TileMlp::propagate_back(const float* weights, std::size_t down_to, int rows) {
  clear_padding(output_gradient(), rows);
  for (std::size_t l = mlp_->size(); l-- > down_to;) {
    const Dense& dense = (*mlp_)[l];
    tile_product({weights + dense.weight.offset, 1, dense.inputs, nullptr, &deltas_[l + 1],
                  &deltas_[l], l > 0 ? &activations_[l] : nullptr},
                 rows);
  }
}

void TileMlp::add_gradient(float* sums, int rows) const {
  for (std::size_t l = 0; l < mlp_->size(); ++l) {
    const Dense& dense = (*mlp_)[l];
    tile_outer_sum(deltas_[l + 1], activations_[l], sums + dense.weight.offset,
                   dense.bias ? sums + dense.bias->offset : nullptr, rows);
  }
}

void TileMlp::differentiate(const float* weights, int rows) {
  propagate_back(weights, 0, rows);
}

void TileMlp::push_tangents(const float* weights, int rows) {
  for (std::size_t l = 0; l < tangents_.size(); ++l) {
    const Dense& dense = (*mlp_)[l];
    tile_product({weights + dense.weight.offset, dense.inputs, 1, nullptr, penalty_term(l).input,
                  &tangents_[l], &activations_[l + 1]},
                 rows);
  }
}

void TileMlp::add_penalty_gradient(const float* weights, float* sums, int rows) {
  push_tangents(weights, rows);
  for (std::size_t l = 0; l < mlp_->size(); ++l) {
    tile_outer_sum(deltas_[l + 1], *penalty_term(l).input, sums + (*mlp_)[l].weight.offset, nullptr,
                   rows);
  }
}

}  // namespace causalgan
