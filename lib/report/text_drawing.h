#pragma once

#include <string_view>

#include "data/images/image.h"

namespace causalgan {

/// The cell of one character in pixels, with its spacing.
inline constexpr int kCharacterWidth = 12;
inline constexpr int kCharacterHeight = 20;

/// Draws one line of dark text from its top left corner, as far as the image reaches.
/// The font has printable ASCII; any other UTF-8 character comes out as "?".
void draw_text(Image& image, int left, int top, std::string_view text);

}  // namespace causalgan
