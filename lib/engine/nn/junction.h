#pragma once

#include <array>

#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/network.h"

namespace causalgan {

/// One tensor for each of a junction's two inputs.
using TensorPair = std::array<at::Tensor, 2>;

/// A step of a network that combines two values into one, row by row.
///
/// A junction has no weights. Whatever is learnt lies in the layers before it, so weighted sums and
/// per-row gradients need nothing from a junction but its backward pass. It must not change any
/// tensor that it is given.
class Junction {
 public:
  virtual ~Junction() = default;

  /// Returns new memory, which the next layer may overwrite. It must be differentiable by autograd
  /// if an input requires that. Throws std::invalid_argument if the shapes do not fit together.
  virtual at::Tensor forward(const TensorPair& inputs, Saved& saved) const = 0;

  /// The inputs' gradients. One that is not `wanted` may be left undefined.
  virtual TensorPair backward(const Saved& saved, const at::Tensor& output_gradient,
                              std::array<bool, 2> wanted) const = 0;

  /// As Layer::forward_activated.
  virtual at::Tensor forward_activated(const TensorPair& /*inputs*/, Saved& /*saved*/,
                                       float /*leak*/) const {
    return {};
  }

  /// Takes a gradient back through the leaky ReLU that gave `activated`, and through this junction.
  /// Both results are undefined if it has no faster way to do that.
  virtual TensorPair backward_activated(const Saved& /*saved*/, const at::Tensor& /*gradient*/,
                                        const at::Tensor& /*activated*/, float /*leak*/) const {
    return {};
  }

  struct Pushed {
    at::Tensor tangent;  ///< at the output
    /// In a product, the input without a tangent scales the other's tangent, as a weight would.
    /// Its entry is then the gradient of <output_gradient, tangent> by that input.
    TensorPair gradients = {};
  };

  /// One step of Network::add_penalty_gradient. An input that does not depend on the network's
  /// input has an undefined tangent, and at least one is defined. A product throws std::logic_error
  /// if both are, because it is then not piecewise linear.
  virtual Pushed push_tangent(const Saved& saved, const TensorPair& tangents,
                              const at::Tensor& output_gradient) const = 0;

  /// Says what `forward` computes.
  virtual Operation describe() const = 0;

 protected:
  /// Unless `fit`, throws std::invalid_argument with the two shapes and what was `expected`.
  static void require_shapes(bool fit, const TensorPair& inputs, const char* expected);

  /// Throws std::logic_error if both factors of a product have a tangent.
  static void require_one_tangent(const TensorPair& tangents);
};

}  // namespace causalgan
