#pragma once

#include <cstdint>
#include <vector>

namespace causalgan {

/// One character as an installed font draws it.
struct Glyph {
  int left = 0;  ///< from the pen to its left edge, in pixels
  int top = 0;   ///< from the baseline up to its top edge
  int width = 0;
  int advance = 0;
  std::vector<std::uint8_t> overlap;  ///< [height, width], from 0 for none to 255 for full
};

/// Draws a character at a height that suits kCharacterHeight. Returns null if no installed font has
/// it. The result lives as long as the program.
const Glyph* find_glyph(char32_t code);

}  // namespace causalgan
