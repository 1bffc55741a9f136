#pragma once

#include <ATen/core/Tensor.h>
#include <functional>
#include "causalgan/core/files.h"

namespace causalgan {

/// Maps images in the networks' input format to features, [rows, features].
using FeatureFunction = std::function<at::Tensor(const at::Tensor&)>;

/// Loads a TorchScript model as a FeatureFunction. The model receives [rows, 3, side, side] with
/// values from 0 to 1. If the file is no such model, InputError is thrown either here or when the
/// returned function is called.
FeatureFunction load_script_features(const fs::path& path, at::Device device = at::kCPU);

}  // namespace causalgan
