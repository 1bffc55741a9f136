#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/engine/nn/layout.h"

namespace causalgan {

/// The coordinates in which SOAP (Vyas et al., arXiv 2409.11321) runs Adam.
///
/// A weight is an array with a few *axes*, such as its outputs, its kernel's places and its inputs.
/// For each axis this keeps the covariance of the gradient along it, and a basis that follows that
/// covariance's eigenvectors. Turned into those bases, the gradient's values are nearly
/// uncorrelated, so Adam's scaling of each by itself comes close to a second-order step.
///
/// Functions take a parameter's number in the network's layout, and its flat values. Calls for
/// different parameters may run at once. On CPUs no result depends on the number of threads.
class Eigenbases {
 public:
  /// Every basis starts as the identity.
  Eigenbases(const ParameterLayout& weights, at::Device device);

  /// Returns the values' coordinates in the bases. A bias has no axes, and is returned as it is.
  at::Tensor turn(std::size_t parameter, const at::Tensor& values) const;
  /// The reverse of `turn`.
  at::Tensor turn_back(std::size_t parameter, const at::Tensor& coordinates) const;

  /// Adds a gradient to the covariances, which forget earlier ones slowly.
  void observe(std::size_t parameter, const at::Tensor& gradient) const;
  /// Adds a gradient's own covariances to `squares`, which is laid out as `covariances` is.
  void add_squares(std::size_t parameter, const at::Tensor& gradient,
                   const at::Tensor& squares) const;
  /// Does what `observe` does for all parameters, given the `squares` of their gradients.
  void observe_squares(const at::Tensor& squares) const;

  /// Moves the bases towards the eigenvectors, by one step of orthogonal iteration on the CPU.
  void refine(std::size_t parameter) const;
  /// Does that for all parameters in LibTorch's kernels, for which a GPU's host need not wait.
  void refine_in_libtorch() const;

  /// The parameter's parts of `covariances` and `bases`.
  std::vector<at::Tensor> matrices_of(std::size_t parameter) const;
  /// The multiplications in one call of `turn`.
  std::int64_t cost(std::size_t parameter) const;

  ParameterLayout layout;  ///< It has a square matrix for each axis, ordered by size.
  at::Tensor covariances;
  at::Tensor bases;  ///< Each matrix has the basis vectors as its columns.

 private:
  struct Axis {
    std::int64_t size;
    std::int64_t offset = -1;  // Of its matrices. An axis that is too long to have any keeps -1.
  };

  static at::Tensor matrix_of(const at::Tensor& flat, const Axis& axis);
  at::Tensor apply(std::size_t parameter, at::Tensor values, bool backwards) const;

  std::vector<std::vector<Axis>> axes_;  // For each parameter, in the order of its memory.
};

}  // namespace causalgan
