#pragma once

#include <memory>

// LibTorch's thread count and its use of TF32 hold for the whole process. A program that links this
// library must find them as it left them.
namespace causalgan {

/// Notes those settings, unless an earlier result of this function is still alive. They are put
/// back when the last such result is destroyed.
[[nodiscard]] std::shared_ptr<const void> restore_torch_settings_later();

/// Chooses whether a GPU's convolutions and matrix products may round float32 to TF32.
void allow_tf32(bool allowed);

}  // namespace causalgan
