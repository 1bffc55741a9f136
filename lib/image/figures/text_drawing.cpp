#include "causalgan/image/figures/text_drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/image/figures/fonts.h"

namespace causalgan {
namespace {

constexpr int kInk = 40;

/// The characters to draw for `text`, all of which some font has.
std::u32string drawable(std::string_view text) {
  std::u32string codes;
  for (const char32_t code : code_points(text)) {
    if (find_glyph(code) != nullptr) {
      codes += code;
    } else {
      codes += code_points(fmt::format("\\u{:04x}", static_cast<std::uint32_t>(code)));
    }
  }
  if (std::erase_if(codes, [](char32_t code) { return find_glyph(code) == nullptr; }) > 0) {
    static std::once_flag warned;
    std::call_once(warned, [] { log_warning("captions need a font. Install DejaVu Sans."); });
  }
  return codes;
}

int line_width(std::u32string_view line) {
  int width = 0;
  for (const char32_t code : line) width += find_glyph(code)->advance;
  return width;
}

void blend_glyph(Image& image, int left, int top, const Glyph& glyph) {
  constexpr int kBaseline = 15;
  for (int i = 0; i < std::ssize(glyph.overlap); ++i) {
    const int x = left + glyph.left + i % glyph.width;
    const int y = top + kBaseline - glyph.top + i / glyph.width;
    if (x < 0 || y < 0 || x >= image.width || y >= image.height) continue;
    for (std::uint8_t& shade : std::span(image.at(x, y), image.channels))
      shade += (kInk - shade) * glyph.overlap[i] / 255;
  }
}

}  // namespace

void draw_text(Image& image, int left, int top, std::string_view text) {
  for (const char32_t code : drawable(text)) {
    const Glyph& glyph = *find_glyph(code);
    blend_glyph(image, left, top, glyph);
    left += glyph.advance;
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
