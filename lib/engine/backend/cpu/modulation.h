#pragma once

#include "causalgan/engine/nn/junction.h"

// What fused_modulation and fused_modulation_gradient do, in float32 on the CPU.
namespace causalgan {

TensorPair cpu_modulation(const at::Tensor& images, const at::Tensor& by, float leak);

TensorPair cpu_modulation_gradient(const at::Tensor& gradient, const at::Tensor& images,
                                   const at::Tensor& gain, const at::Tensor& output, float leak);

}  // namespace causalgan
