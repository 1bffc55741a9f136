#pragma once

#include <ATen/core/Tensor.h>

// Matrix products that use the kernels of simd.h where those can take the tensors, and otherwise
// LibTorch. Its BLAS takes a slow path on AMD's processors, and for the few rows of a tower it
// spends longer on copying the weights than on the product.
namespace causalgan {

/// out += left right.
void add_matrix_product(const at::Tensor& out, const at::Tensor& left, const at::Tensor& right);

/// Returns left right, plus `bias` in each row if that is defined.
at::Tensor matrix_product(const at::Tensor& left, const at::Tensor& right,
                          const at::Tensor& bias = {});

/// Returns the sum of a matrix's rows, each times its factor.
at::Tensor weighted_sum(const at::Tensor& rows, const at::Tensor& factors);

/// Returns x x^T for each matrix x of a batch.
at::Tensor gram_matrices(const at::Tensor& batch);

}  // namespace causalgan
