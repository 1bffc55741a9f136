#pragma once

#include <ATen/core/Tensor.h>
#include <vector>

namespace causalgan {

/// Each row's own gradient, in whichever form is cheapest to take the norm of.
///
/// A `sums` is the contiguous part of a flat buffer that the piece's clipped sum goes to.
class RowGradients {
 public:
  /// A piece whose gradients are at hand, [rows, size].
  void add(const at::Tensor& gradients, const at::Tensor& sums);

  /// A weight [p, d] whose gradient is left^T right, for `left` [rows, places, p] and `right`
  /// [rows, places, d]. With few places, the norm comes from the two Gram matrices, and no row's
  /// gradient is ever formed (Bu et al. 2023, "book-keeping").
  void add_product(const at::Tensor& left, const at::Tensor& right, const at::Tensor& sums);

  /// Whether `add_product` would form the gradients after all, as that is cheaper.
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
