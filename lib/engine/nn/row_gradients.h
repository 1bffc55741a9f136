#pragma once

#include <ATen/core/Tensor.h>
#include <vector>

namespace causalgan {

/// Collects each row's own gradient for clipping. The gradient comes in *pieces*, usually one for
/// each parameter, and each is kept in the form whose norm is cheapest to find.
///
/// Each piece comes with `sums`, the contiguous part of a flat buffer that its clipped sum is added
/// to. Norms and sums are computed in that buffer's type.
class RowGradients {
 public:
  /// Adds a piece whose gradients have already been computed, as [rows, size]. Its `sums` may
  /// also be a transposed matrix, whose order the gradients then have.
  void add(const at::Tensor& gradients, const at::Tensor& sums);

  /// Adds the piece of a weight [p, d] whose gradient is left^T right, for `left` [rows, places, p]
  /// and `right` [rows, places, d]. A *place* is a position at which the layer applies its weight.
  /// With few places, the norm comes from the two Gram matrices, and no row's gradient is ever
  /// formed (Bu et al. 2023, "book-keeping").
  void add_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& sums);

  /// Whether, for these sizes, `add_product` forms each row's gradient because that is cheaper than
  /// the Gram matrices.
  static bool forms_directly(std::int64_t places, std::int64_t p, std::int64_t d);

  /// Adds `weight` times each row's gradient, cut down to a norm of `clip` over all pieces
  /// together. A row whose gradient is not finite adds nothing.
  void add_clipped(float clip, float weight) const;

 private:
  struct Piece {
    at::Tensor left;
    at::Tensor right;  // undefined if `left` holds the gradients themselves
    at::Tensor sums;
  };

  std::vector<Piece> pieces_;
  std::vector<at::Tensor> squared_norms_;
};

}  // namespace causalgan
