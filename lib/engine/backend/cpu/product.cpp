#include "causalgan/engine/backend/cpu/product.h"

#include <ATen/ops/addmm.h>
#include <ATen/ops/linalg_vector_norm.h>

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

/// out += left right, where the rows of `out` are contiguous. Only `right` is copied, into panels.
void add_panel_products(const at::Tensor& out, const at::Tensor& left, const at::Tensor& right) {
  // A panel of this depth stays in the first-level cache.
  constexpr int kMostDepth = 128;
  const auto number = [](std::int64_t value) { return static_cast<int>(value); };
  const int width = panel_width();
  const int depth = number(left.size(1));
  const int columns = number(right.size(1));
  const bool by_columns = right.stride(1) != 1 && right.t().is_contiguous();
  const at::Tensor b = by_columns || right.stride(1) == 1 ? right : right.contiguous();
  const std::vector<int> a_rows = multiples(number(left.size(0)), number(left.stride(0)));
  const std::vector<int> out_rows = multiples(number(out.size(0)), number(out.stride(0)));
  const std::vector<int> b_rows = multiples(std::min(depth, kMostDepth), number(b.stride(0)));
  in_parallel((columns + width - 1) / width, [&](std::int64_t begin, std::int64_t end) {
    const at::Tensor panels = b.new_empty({by_columns ? depth : std::ssize(b_rows), width});
    for (int c = number(begin) * width; c < end * width; c += width) {
      const int count = std::min(width, columns - c);
      const float* from = b.data_ptr<float>() + c * b.stride(1);
      if (by_columns) transpose_to_panel(from, count, depth, panels.data_ptr<float>());
      for (int k = 0; k < depth; k += kMostDepth) {
        const int length = std::min(kMostDepth, depth - k);
        float* panel = panels.data_ptr<float>() + (by_columns ? k * width : 0);
        if (!by_columns)
          gather_panel(from + k * b.stride(0), std::span(b_rows).first(length), count, panel);
        multiply_panel({left.data_ptr<float>() + k * left.stride(1), a_rows, 1, length, 0,
                        number(left.stride(1)), panel, count, out.data_ptr<float>() + c,
                        out_rows.data(), nullptr});
      }
    }
  });
}

}  // namespace

void add_matrix_product(const at::Tensor& out, const at::Tensor& left, const at::Tensor& right) {
  if (!suits_panels(left, right) || !suits_simd(out) || !out.is_contiguous()) {
    out.addmm_(left, right);
    return;
  }
  // Transposing a large factor would take longer than the product. The other is then transposed
  // instead, which leaves the order of each sum as it is.
  if (right.stride(1) == 1 || right.size(1) <= left.size(0))
    return add_panel_products(out, left, right);
  const at::Tensor turned = out.t().clone(at::MemoryFormat::Contiguous);
  add_panel_products(turned, right.t(), left.t());
  out.copy_(turned.t());
}

at::Tensor matrix_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& bias) {
  if (!suits_panels(left, right))
    return bias.defined() ? at::addmm(bias, left, right) : left.mm(right);
  at::Tensor out = left.new_empty({left.size(0), right.size(1)});
  bias.defined() ? out.copy_(bias) : out.zero_();
  add_matrix_product(out, left, right);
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
