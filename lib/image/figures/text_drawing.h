#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "causalgan/data/images/image.h"

namespace causalgan {

/// The height of a line in pixels, including the space around it.
inline constexpr int kCharacterHeight = 20;

/// Draws one line of dark text with its top left corner at (left, top), and cuts it off at the
/// image's edge. A character that no font has is spelled by its number, as in \u5e74.
void draw_text(Image& image, int left, int top, std::string_view text);

/// Breaks `text` into lines that `draw_text` fits into `width` pixels. It breaks at spaces, or
/// inside a word that is longer than a line.
std::vector<std::string> wrap_text(std::string_view text, int width);

}  // namespace causalgan
