#include "causalgan/engine/backend/cpu/product.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/linalg_vector_norm.h>

#include "causalgan/engine/backend/cpu/scratch.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

bool suits_panels(const at::Tensor& left, const at::Tensor& right) {
  const auto fits = [](const at::Tensor& x) {
    return suits_simd(x) && x.dim() == 2 && x.numel() > 0 &&
           x.size(0) * x.stride(0) + x.size(1) * x.stride(1) < std::numeric_limits<int>::max();
  };
  return fits(left) && fits(right) && left.size(1) == right.size(0) &&
         left.size(0) * right.size(1) < std::numeric_limits<int>::max();
}

/// A matrix in memory that others own. It costs far less to make than a view of a tensor does.
struct Matrix {
  static Matrix of(const at::Tensor& x) {
    const auto number = [](std::int64_t value) { return static_cast<int>(value); };
    return {x.data_ptr<float>(), number(x.size(0)), number(x.size(1)), number(x.stride(0)),
            number(x.stride(1))};
  }

  Matrix transposed() const { return {values, columns, rows, across, down}; }
  float* at(int row, int column) const { return values + row * down + column * across; }

  float* values;
  int rows;
  int columns;
  int down;    ///< the distance from one row to the next
  int across;  ///< the distance from one column to the next
};

void copy_matrix(const Matrix& from, const Matrix& to) {
  for (int row = 0; row < from.rows; ++row) {
    for (int column = 0; column < from.columns; ++column)
      *to.at(row, column) = *from.at(row, column);
  }
}

/// out += left right, where the rows of `out` are contiguous. If `overwrites`, the sum starts from
/// zero instead. Only `right` is copied, into panels, so it must be contiguous one way or the
/// other.
void multiply_by_panels(const Matrix& out, const Matrix& left, const Matrix& right,
                        bool overwrites) {
  // A panel of this depth stays in the first-level cache.
  constexpr int kMostDepth = 128;
  // A block of this many rows stays in the second-level cache while the panels pass over it.
  constexpr int kMostRows = 384;
  const int width = panel_width();
  const int panel_count = (right.columns + width - 1) / width;
  const int depth = left.columns;
  const bool by_columns = right.across != 1;
  const std::vector<int> left_rows = multiples(std::min(left.rows, kMostRows), left.down);
  const std::vector<int> out_rows = multiples(std::min(out.rows, kMostRows), out.down);
  const std::vector<int> right_rows = multiples(std::min(depth, kMostDepth), right.down);
  const std::vector<float> zeros(width);
  const int blocks = (left.rows + kMostRows - 1) / kMostRows;
  in_parallel(blocks * panel_count, [&](std::int64_t begin, std::int64_t end) {
    const Scratch panels = scratch((by_columns ? depth : std::ssize(right_rows)) * width);
    for (auto job = static_cast<int>(begin); job < end; ++job) {
      const int row = job / panel_count * kMostRows;
      const int c = job % panel_count * width;
      const auto rows = std::span(left_rows).first(std::min(kMostRows, left.rows - row));
      const int count = std::min(width, right.columns - c);
      if (by_columns) transpose_to_panel(right.at(0, c), count, depth, panels.get());
      for (int k = 0; k < depth; k += kMostDepth) {
        const int length = std::min(kMostDepth, depth - k);
        float* panel = panels.get() + (by_columns ? k * width : 0);
        if (!by_columns)
          gather_panel(right.at(k, c), std::span(right_rows).first(length), count, panel);
        multiply_panel({left.at(row, k), rows, 1, length, 0, left.across, panel, count,
                        out.at(row, c), out_rows.data(),
                        overwrites && k == 0 ? zeros.data() : nullptr});
      }
    }
  });
}

void multiply(const at::Tensor& out, const at::Tensor& left, const at::Tensor& right,
              bool overwrites) {
  // Transposing a large factor would take longer than the product. The other is then transposed
  // instead, which leaves the order of each sum as it is.
  const bool swaps = right.stride(1) != 1 && right.size(1) > left.size(0);
  const auto dense = [](const at::Tensor& x) {
    return x.is_non_overlapping_and_dense() ? x : x.contiguous();
  };
  const Matrix result = Matrix::of(out);
  if (!swaps)
    return multiply_by_panels(result, Matrix::of(left), Matrix::of(dense(right)), overwrites);
  const Scratch values = scratch(out.numel());
  const Matrix turned = {values.get(), result.columns, result.rows, result.rows, 1};
  if (!overwrites) copy_matrix(result, turned.transposed());
  multiply_by_panels(turned, Matrix::of(right).transposed(), Matrix::of(dense(left)).transposed(),
                     overwrites);
  copy_matrix(turned.transposed(), result);
}

}  // namespace

void add_matrix_product(const at::Tensor& out, const at::Tensor& left, const at::Tensor& right) {
  if (suits_panels(left, right) && suits_simd(out) && out.is_contiguous()) {
    multiply(out, left, right, /*overwrites=*/false);
  } else {
    out.addmm_(left, right);
  }
}

at::Tensor matrix_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias) {
  if (!suits_panels(left, right))
    return bias.defined() ? at::addmm(bias, left, right) : left.mm(right);
  at::Tensor out = left.new_empty({left.size(0), right.size(1)});
  if (bias.defined()) copy_matrix(Matrix::of(bias.expand_as(out)), Matrix::of(out));
  multiply(out, left, right, /*overwrites=*/!bias.defined());
  return out;
}

at::Tensor weighted_sum(const at::Tensor& rows, const at::Tensor& factors) {
  if (!suits_simd(rows) || !suits_simd(factors) || !rows.is_contiguous() ||
      !factors.is_contiguous())
    return rows.t().mv(factors);
  at::Tensor sum = rows.new_zeros({rows.size(1)});
  add_weighted_rows(rows.data_ptr<float>(), floats_of(factors), floats_of(sum));
  return sum;
}

at::Tensor gram_matrices(const at::Tensor& batch) {
  if (batch.size(1) == 1) return at::linalg_vector_norm(batch, 2, {2}, /*keepdim=*/true).square_();
  const int width = panel_width();
  if (!suits_simd(batch) || !batch.is_contiguous() || batch.size(1) > width)
    return batch.bmm(batch.mT());
  const auto side = static_cast<int>(batch.size(1));
  const auto depth = static_cast<int>(batch.size(2));
  const std::vector<int> rows = multiples(side, depth);
  const std::vector<int> out_rows = multiples(side, side);
  const at::Tensor panel = batch.new_empty({depth, width});
  at::Tensor grams = batch.new_zeros({batch.size(0), side, side});
  for (std::int64_t i = 0; i < batch.size(0); ++i) {
    const float* x = batch.data_ptr<float>() + i * side * depth;
    transpose_to_panel(x, side, depth, panel.data_ptr<float>());
    multiply_panel({x, rows, 1, depth, 0, 1, panel.data_ptr<float>(), side,
                    grams.data_ptr<float>() + i * side * side, out_rows.data(), nullptr});
  }
  return grams;
}

}  // namespace causalgan
