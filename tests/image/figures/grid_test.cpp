#include "causalgan/image/figures/grid.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "causalgan/image/figures/text_drawing.h"

namespace causalgan {
namespace {

TEST(Grid, ShowsEveryImageWholeAndEnlarged) {
  std::vector<Panel> panels = {{"left", {}}, {"right", {}}};
  for (int i = 0; i < 12; ++i) panels[i < 7 ? 0 : 1].images.emplace_back(32, 32, 1, 10 + i);
  const Image sheet = draw_grid(panels);
  for (int i = 0; i < 12; ++i) EXPECT_EQ(std::ranges::count(sheet.pixels, 10 + i), 64 * 64);
}

TEST(Grid, WrapsALongCaptionAndLosesNoLetter) {
  const auto ink = [](const std::string& caption) {
    const Image sheet = draw_grid(std::array{Panel{caption, {Image(16, 16, 1, 200)}}});
    return std::ranges::count_if(sheet.pixels, [](int shade) { return shade < 100; });
  };
  ASSERT_GT(ink("x"), 0);
  EXPECT_EQ(ink("xx " + std::string(70, 'x') + " xxx"), 75 * ink("x"));
}

TEST(TextDrawing, EveryPrintableCharacterLooksDifferent) {
  const auto drawn = [](const std::string& text) {
    Image image(24, kCharacterHeight, 1, 255);
    draw_text(image, 0, 0, text);
    return image.pixels;
  };
  std::set<std::vector<std::uint8_t>> glyphs;
  for (char c = ' '; c <= '~'; ++c) glyphs.insert(drawn({c}));
  EXPECT_EQ(glyphs.size(), 95);
  EXPECT_NE(drawn("é"), drawn("?"));
}

}  // namespace
}  // namespace causalgan
