#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/data/tables/schema.h"

// A network's Mixture for each row, in LibTorch. `head` is [rows, outputs], and the other tensors
// are [rows, 1].
namespace causalgan {

/// The values for uniform noise, as Mixture::draw gives them.
at::Tensor sample_mixture(const Variable& node, const at::Tensor& head, const at::Tensor& noise);

at::Tensor mixture_log_probability(const Variable& node, const at::Tensor& head,
                                   const at::Tensor& values);

}  // namespace causalgan
