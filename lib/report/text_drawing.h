#pragma once

#include <string_view>

#include "data/images/image.h"

namespace causalgan {

/// The size of one character in pixels, including the space around it.
inline constexpr int kCharacterWidth = 12;
inline constexpr int kCharacterHeight = 20;

/// Draws one line of dark text with its top left corner at (left, top), and cuts it off at the
/// image's edge. The font has printable ASCII; any other UTF-8 character comes out as "?".
void draw_text(Image& image, int left, int top, std::string_view text);

}  // namespace causalgan
