#pragma once

#include <string>
#include <vector>

#include "causalgan/core/files.h"

namespace causalgan {

/// Marks those of the `paths`, which start at `root`, that are the masks of others among them.
///
/// A mask's path is its picture's with one word added or replaced, as in 7_mask.png or masks/7.png.
/// The files with that word must be drawn in a few flat shades, while their pictures are not. With
/// `has_classes`, a mask and its picture lie under the same outermost folder.
std::vector<bool> find_masks(const fs::path& root, const std::vector<std::string>& paths,
                             bool has_classes);

}  // namespace causalgan
