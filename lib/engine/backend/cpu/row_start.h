#pragma once

#include <ATen/core/Tensor.h>

namespace causalgan {

/// The first element of a row, in a float tensor on the CPU whose rows follow each other without
/// gaps. That holds for contiguous tensors and for channels-last ones.
inline float* row_start(const at::Tensor& tensor, std::int64_t row) {
  return tensor.data_ptr<float>() + row * (tensor.numel() / tensor.size(0));
}

}  // namespace causalgan
