#include "causalgan/scm/mechanisms/tile_clipper.h"
#include <algorithm>
#include <cmath>

namespace causalgan {
namespace {

std::array<float, kTile> row_dots(const Lines& a, const Lines& b, int rows) {
  std::array<float, kTile> dots{};
  for (int line = 0; line < a.count(); ++line) {
    const float* x = a[line];
    const float* y = b[line];
    for (int r = 0; r < rows; ++r) dots[r] += x[r] * y[r];
  }
  return dots;
}

}  // namespace

void TileClipper::watch(std::size_t group, const Dense& dense, std::vector<TileTerm> terms) {
  for (TileTerm& term : terms) term.reaches_bias &= dense.bias.has_value();
  layers_.push_back({group, &dense, std::move(terms)});
}

TileClipper::Line TileClipper::squared_norms(int rows) const {
  Line squares{};
  for (const Watched& layer : layers_) {
    for (auto a = layer.terms.begin(); a != layer.terms.end(); ++a) {
      for (auto b = a; b != layer.terms.end(); ++b) {
        const Line deltas = row_dots(*a->delta, *b->delta, rows);
        const Line inputs = row_dots(*a->input, *b->input, rows);
        const float bias = a->reaches_bias && b->reaches_bias ? 1 : 0;
        const float times = a == b ? 1 + kCancellationMargin : 2;
        for (int r = 0; r < rows; ++r) squares[r] += times * deltas[r] * (inputs[r] + bias);
      }
    }
  }
  return squares;
}

void TileClipper::erase_row(int row) const {
  for (const Watched& layer : layers_) {
    for (const TileTerm& term : layer.terms) {
      for (Lines* lines : {term.delta, term.input}) {
        for (int line = 0; line < lines->count(); ++line) (*lines)[line][row] = 0;
      }
    }
  }
}

void TileClipper::add_clipped(const Slice& tile, const ClippedSums& sums) const {
  const auto rows = static_cast<int>(tile.count);
  const Line squares = squared_norms(rows);
  Line factors{};
  for (int r = 0; r < rows; ++r) {
    if (std::isfinite(squares[r])) {
      factors[r] =
          tile.weight * std::min(tile.clip * kClipMargin / std::sqrt(std::abs(squares[r])), 1.0F);
    } else {
      erase_row(r);
    }
  }
  for (const auto& [group, dense, terms] : layers_) {
    auto* gradient = sums.gradient(group).data_ptr<float>();
    const std::optional<Parameter>& bias = dense->bias;
    float* of_bias = bias ? gradient + bias->offset : nullptr;
    for (const auto& [delta, input, reaches_bias] : terms) {
      for (int line = 0; line < delta->count(); ++line) {
        float* values = (*delta)[line];
        for (int r = 0; r < rows; ++r) values[r] *= factors[r];
      }
      tile_outer_sum(*delta, *input, gradient + dense->weight.offset,
                     reaches_bias ? of_bias : nullptr, rows);
    }
  }
}

}  // namespace causalgan
