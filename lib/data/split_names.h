#pragma once

#include "causalgan/core/files.h"

// People say in the name of a file or folder which part of a split it holds.
namespace causalgan {

/// Whether one of the words in the last part of the path is "train" or the like.
bool is_for_training(const fs::path& path);

/// Whether one of those words is "test", "val" or the like.
bool is_for_testing(const fs::path& path);

}  // namespace causalgan
