#include "report/text_drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/encoding.h"
#include "report/fonts.h"

namespace causalgan {
namespace {

constexpr int kInk = 40;
constexpr int kGlyphColumns = 6;  // includes the gap to the next glyph
constexpr int kGlyphRows = 9;
constexpr int kGlyphsInStrip = 16;
constexpr int kDot = kCharacterWidth / kGlyphColumns;

// clang-format off
constexpr std::array<std::string_view, 6 * kGlyphRows> kFont = {
//       ! "     #     $     %     &     '     (     )     *     +     ,     -     .     /
"..... ..#.. .#.#. ..... ..#.. ##..# .#... ..#.. ...#. .#... ..... ..... ..... ..... ..... ....#",
"..... ..#.. .#.#. .#.#. .#### ##..# #.#.. ..#.. ..#.. ..#.. #.#.# ..#.. ..... ..... ..... ...#.",
"..... ..#.. ..... ##### #.#.. ...#. #.#.. ..... .#... ...#. .###. ..#.. ..... ..... ..... ...#.",
"..... ..#.. ..... .#.#. .###. ..#.. .#... ..... .#... ...#. #.#.# ##### ..... .###. ..... ..#..",
"..... ..#.. ..... ##### ..#.# .#... #.#.# ..... .#... ...#. ..... ..#.. ..... ..... ..... .#...",
"..... ..... ..... .#.#. ####. #..## #..#. ..... ..#.. ..#.. ..... ..#.. ..#.. ..... ..... .#...",
"..... ..#.. ..... ..... ..#.. #..## .##.# ..... ...#. .#... ..... ..... ..#.. ..... ..#.. #....",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .#... ..... ..... .....",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
// 0     1     2     3     4     5     6     7     8     9     :     ;     <     =     >     ?
".###. ..#.. .###. ####. #..#. ##### .###. ##### .###. .###. ..... ..... ..... ..... ..... .###.",
"#...# .##.. #...# ....# #..#. #.... #.... ....# #...# #...# ..... ..... ...#. ..... .#... #...#",
"#...# #.#.. ....# ....# #..#. ####. #.... ...#. #...# #...# ..#.. ..#.. ..#.. ##### ..#.. ....#",
"#.#.# ..#.. ..##. .###. ##### ....# ####. ...#. .###. .#### ..... ..... .#... ..... ...#. ..##.",
"#...# ..#.. .#... ....# ...#. ....# #...# ..#.. #...# ....# ..... ..... ..#.. ##### ..#.. ..#..",
"#...# ..#.. #.... ....# ...#. ....# #...# ..#.. #...# ....# ..#.. ..#.. ...#. ..... .#... .....",
".###. ##### ##### ####. ...#. ####. .###. ..#.. .###. .###. ..... ..#.. ..... ..... ..... ..#..",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .#... ..... ..... ..... .....",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
// @     A     B     C     D     E     F     G     H     I     J     K     L     M     N     O
".###. .###. ####. .#### ####. ##### ##### .#### #...# ##### ....# #...# #.... #...# #...# .###.",
"#...# #...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #..#. #.... ##.## ##..# #...#",
"#.### #...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #.#.. #.... #.#.# ##..# #...#",
"#.#.# ##### ####. #.... #...# ####. ####. #..## ##### ..#.. ....# ###.. #.... #.#.# #.#.# #...#",
"#.### #...# #...# #.... #...# #.... #.... #...# #...# ..#.. ....# #..#. #.... #...# #..## #...#",
"#.... #...# #...# #.... #...# #.... #.... #...# #...# ..#.. #...# #...# #.... #...# #..## #...#",
".#### #...# ####. .#### ####. ##### #.... .#### #...# ##### .###. #...# ##### #...# #...# .###.",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
// P     Q     R     S     T     U     V     W     X     Y     Z     [     \     ]     ^     _
"####. .###. ####. .#### ##### #...# #...# #...# #...# #...# ##### .###. #.... .###. ..#.. .....",
"#...# #...# #...# #.... ..#.. #...# #...# #...# #...# #...# ....# .#... .#... ...#. .#.#. .....",
"#...# #...# #...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#. .#... .#... ...#. #...# .....",
"####. #...# ####. .###. ..#.. #...# .#.#. #.#.# ..#.. ..#.. ..#.. .#... ..#.. ...#. ..... .....",
"#.... #...# #..#. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#... .#... ...#. ...#. ..... .....",
"#.... #.#.# #...# ....# ..#.. #...# ..#.. ##.## #...# ..#.. #.... .#... ...#. ...#. ..... .....",
"#.... .###. #...# ####. ..#.. .###. ..#.. #...# #...# ..#.. ##### .###. ....# .###. ..... .....",
"..... ....# ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... #####",
"..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... ..... .....",
// `     a     b     c     d     e     f     g     h     i     j     k     l     m     n     o
".#... ..... #.... ..... ....# ..... ..### ..... #.... ..#.. ...#. #.... .##.. ..... ..... .....",
"..#.. ..... #.... ..... ....# ..... .#... ..... #.... ..... ..... #.... ..#.. ..... ..... .....",
"..... .###. ####. .#### .#### .###. ####. .#### ####. .##.. ..##. #...# ..#.. ####. ####. .###.",
"..... ....# #...# #.... #...# #...# .#... #...# #...# ..#.. ...#. #..#. ..#.. #.#.# #...# #...#",
"..... .#### #...# #.... #...# ##### .#... #...# #...# ..#.. ...#. ###.. ..#.. #.#.# #...# #...#",
"..... #...# #...# #.... #...# #.... .#... #...# #...# ..#.. ...#. #..#. ..#.. #.#.# #...# #...#",
"..... .#### ####. .#### .#### .#### .#... .#### #...# .###. ...#. #...# ...## #.#.# #...# .###.",
"..... ..... ..... ..... ..... ..... ..... ....# ..... ..... ...#. ..... ..... ..... ..... .....",
"..... ..... ..... ..... ..... ..... ..... .###. ..... ..... ###.. ..... ..... ..... ..... .....",
// p     q     r     s     t     u     v     w     x     y     z     {     |     }     ~
"..... ..... ..... ..... .#... ..... ..... ..... ..... ..... ..... ...## ..#.. ##... ..... .....",
"..... ..... ..... ..... .#... ..... ..... ..... ..... ..... ..... ..#.. ..#.. ..#.. ..... .....",
"####. .#### #.### .#### ####. #...# #...# #...# #...# #...# ##### ..#.. ..#.. ..#.. .#... .....",
"#...# #...# ##... #.... .#... #...# #...# #...# .#.#. #...# ...#. ##... ..#.. ...## #.#.# .....",
"#...# #...# #.... .###. .#... #...# .#.#. #.#.# ..#.. #...# ..#.. ..#.. ..#.. ..#.. ...#. .....",
"#...# #...# #.... ....# .#... #...# .#.#. #.#.# .#.#. #...# .#... ..#.. ..#.. ..#.. ..... .....",
"####. .#### #.... ####. ..### .#### ..#.. .#.#. #...# .#### ##### ...## ..#.. ##... ..... .....",
"#.... ....# ..... ..... ..... ..... ..... ..... ..... ....# ..... ..... ..#.. ..... ..... .....",
"#.... ....# ..... ..... ..... ..... ..... ..... ..... .###. ..... ..... ..... ..... ..... .....",
};
// clang-format on

void draw_glyph(Image& image, int left, int top, int glyph) {
  for (int y = 0; y < kGlyphRows * kDot && top + y < image.height; ++y) {
    const std::string_view dots = kFont[glyph / kGlyphsInStrip * kGlyphRows + y / kDot].substr(
        glyph % kGlyphsInStrip * kGlyphColumns);
    for (int x = 0; x < (kGlyphColumns - 1) * kDot && left + x < image.width; ++x) {
      if (dots[x / kDot] == '#') std::fill_n(image.at(left + x, top + y), image.channels, kInk);
    }
  }
}

bool is_built_in(char32_t code) {
  return code >= ' ' && code <= '~';
}

/// The characters to draw for `text`, all of which some font has.
std::u32string drawable(std::string_view text) {
  std::u32string codes;
  for (const char32_t code : code_points(text)) {
    if (is_built_in(code) || (code > 0xa0 && find_glyph(code) != nullptr)) {
      codes += code;
    } else {
      codes += code_points(fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code)));
    }
  }
  return codes;
}

/// The installed glyph for character `i` of a line, or null if the built-in one is to be drawn. A
/// line does not mix the two fonts if it can help it.
const Glyph* installed_glyph(std::u32string_view line, std::size_t i) {
  return std::ranges::all_of(line, is_built_in) ? nullptr : find_glyph(line[i]);
}

int line_width(std::u32string_view line) {
  int width = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const Glyph* glyph = installed_glyph(line, i);
    width += glyph != nullptr ? glyph->advance : kCharacterWidth;
  }
  return width;
}

void blend_glyph(Image& image, int left, int top, const Glyph& glyph) {
  constexpr int kBaseline = 15;
  for (int i = 0; i < std::ssize(glyph.coverage); ++i) {
    const int x = left + glyph.left + i % glyph.width;
    const int y = top + kBaseline - glyph.top + i / glyph.width;
    if (x < 0 || y < 0 || x >= image.width || y >= image.height) continue;
    for (std::uint8_t& shade : std::span(image.at(x, y), image.channels))
      shade += (kInk - shade) * glyph.coverage[i] / 255;
  }
}

}  // namespace

void draw_text(Image& image, int left, int top, std::string_view text) {
  const std::u32string line = drawable(text);
  for (std::size_t i = 0; i < line.size() && left < image.width; ++i) {
    if (const Glyph* glyph = installed_glyph(line, i)) {
      blend_glyph(image, left, top, *glyph);
      left += glyph->advance;
    } else {
      draw_glyph(image, left, top, static_cast<int>(line[i] - ' '));
      left += kCharacterWidth;
    }
  }
}

std::vector<std::string> wrap_text(std::string_view text, int width) {
  const std::u32string codes = drawable(text);
  std::vector<std::string> lines;
  std::u32string_view rest = codes;
  do {
    std::size_t fitting = std::min<std::size_t>(1, rest.size());
    while (fitting < rest.size() && line_width(rest.substr(0, fitting + 1)) <= width) ++fitting;
    const std::size_t space = fitting < rest.size() ? rest.rfind(' ', fitting) : rest.size();
    std::string& line = lines.emplace_back();
    for (const char32_t code : rest.substr(0, std::min(space, fitting))) append_utf8(code, line);
    rest.remove_prefix(space < rest.size() ? space + 1 : fitting);
  } while (!rest.empty());
  return lines;
}

}  // namespace causalgan
