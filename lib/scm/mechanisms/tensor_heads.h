#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/data/tables/schema.h"

// The three kinds of head (see ScmModel) in LibTorch operations.
// `head` is a mechanism's output, [rows, outputs]. Values are [rows, 1].
namespace causalgan {

/// Draws a value for each row. `noise` is [rows, the node's features].
at::Tensor sample_head(const Variable& node, const at::Tensor& head, const at::Tensor& noise);

/// The log probability of each value, [rows, 1]. Autograd can differentiate it by `head`.
at::Tensor log_probability(const Variable& node, const at::Tensor& head, const at::Tensor& values);

/// The features that stand for the values, [rows, the node's features].
at::Tensor encode_values(const Variable& node, const at::Tensor& values);

}  // namespace causalgan
