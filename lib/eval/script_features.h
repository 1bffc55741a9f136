#pragma once

#include <ATen/core/Tensor.h>
#include <functional>
#include "core/files.h"

namespace causalgan {

/// From images as the networks read them to [rows, features].
using FeatureFunction = std::function<at::Tensor(const at::Tensor&)>;

/// A TorchScript model, which gets [rows, 3, side, side] from 0 to 1. Both this and the result
/// throw InputError if the file is no such model.
FeatureFunction load_script_features(const fs::path& path);

}  // namespace causalgan
