#include "causalgan/engine/nn/row_gradients.h"
#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/stack.h>
#include "causalgan/engine/backend/cpu/product.h"
#include "causalgan/engine/nn/network.h"
#include "causalgan/privacy/dp_sgd.h"

namespace causalgan {

void RowGradients::add(const at::Tensor& gradients, const at::Tensor& sums) {
  const Piece& piece = pieces_.emplace_back(gradients.to(sums.scalar_type()), at::Tensor(), sums);
  squared_norms_.push_back(at::linalg_vector_norm(piece.left, 2, {1}).square_());
}

bool RowGradients::forms_directly(std::int64_t places, std::int64_t p, std::int64_t d) {
  // Forming each row's gradient takes no extra multiplications, as it replaces the product that the
  // sum would need anyway. Its only cost is writing and reading the gradients, which for each value
  // takes as long as this many multiplications.
  constexpr std::int64_t kTraffic = 12;
  return places * places * (p + d) > kTraffic * p * d;
}

void RowGradients::add_product(const at::Tensor& left, const at::Tensor& right,
                               const at::Tensor& sums) {
  if (forms_directly(left.size(1), left.size(2), right.size(2))) {
    return add(left.mT().bmm(right).flatten(1), sums);
  }
  const at::ScalarType type = sums.scalar_type();
  const Piece& piece = pieces_.emplace_back(left.to(type), right.to(type), sums);
  const at::Tensor terms = gram_matrices(piece.left).mul_(gram_matrices(piece.right));
  squared_norms_.push_back(
      terms.sum({1, 2}).add_(terms.diagonal(0, 1, 2).sum(1), kCancellationMargin));
}

void RowGradients::add_clipped(float clip, float weight) const {
  const at::Tensor squares = at::stack(squared_norms_).sum(0);
  const at::Tensor unsound = squares.isfinite().logical_not_();
  const at::Tensor factors = squares.clamp_min(0)
                                 .rsqrt_()
                                 .mul_(clip * kClipMargin)
                                 .clamp_max_(1)
                                 .mul_(weight)
                                 .masked_fill_(unsound, 0);
  // A factor of 0 does not remove a NaN, so values that are not finite must be replaced. On a GPU
  // that is always done, because checking for them would make the host wait.
  const bool cleans = !squares.is_cpu() || unsound.any().item<bool>();
  const auto finite = [&](const at::Tensor& x) { return cleans ? x.nan_to_num(0, 0, 0) : x; };
  for (const auto& [left, right, sums] : pieces_) {
    if (!right.defined()) {
      sums.add_(weighted_sum(finite(left), factors).view(sums.sizes()));
      continue;
    }
    add_matrix_product(sums.view({left.size(2), right.size(2)}),
                       scale_rows(finite(left), factors).flatten(0, 1).t(),
                       finite(right).flatten(0, 1));
  }
}

}  // namespace causalgan
