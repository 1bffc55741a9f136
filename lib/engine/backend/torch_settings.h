#pragma once

#include <c10/core/Device.h>

#include <memory>

// LibTorch's thread count and its choices for GPUs hold for the whole process. A program that links
// this library must find them as it left them.
namespace causalgan {

/// Notes those settings, unless an earlier result of this function is still alive. They are put
/// back when the last such result is destroyed.
[[nodiscard]] std::shared_ptr<const void> restore_torch_settings_later();

/// Chooses whether a GPU's convolutions and matrix products may round float32 to TF32.
void allow_tf32(bool allowed);

/// Chooses how cuDNN picks its algorithms: only among those that are `deterministic`, or else, if
/// `timed`, by trying them all on the first tensors of each size.
void choose_convolutions(bool deterministic, bool timed);

/// Tries the fused kernels on a GPU, and leaves TF32 switched off.
void prepare_gpu(c10::Device device);

}  // namespace causalgan
