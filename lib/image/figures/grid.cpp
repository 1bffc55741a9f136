#include "causalgan/image/figures/grid.h"

#include <algorithm>
#include <cmath>

#include "causalgan/image/figures/text_drawing.h"

namespace causalgan {
namespace {

constexpr int kMargin = 12;
constexpr int kGap = 2;
constexpr int kSmallestCell = 56;
constexpr int kNarrowestPanel = 288;

struct PanelLayout {
  int zoom;
  int pitch;       // the distance in pixels from one image's corner to the next
  int line_pitch;  // the same distance downwards
  int columns;
  int width;
  int height;  // without the caption
  std::vector<std::string> caption;

  explicit PanelLayout(const Panel& panel) {
    const int side = panel.images.front().width;
    const auto count = static_cast<int>(panel.images.size());
    zoom = (kSmallestCell + side - 1) / side;
    pitch = side * zoom + kGap;
    line_pitch = panel.images.front().height * zoom + kGap;
    columns = panel.columns > 0 ? panel.columns : static_cast<int>(std::ceil(std::sqrt(count)));
    width = std::max(columns * pitch - kGap, kNarrowestPanel);
    height = (count + columns - 1) / columns * line_pitch - kGap;
    caption = wrap_text(panel.caption, width);
  }
};

void paste(Image& sheet, int left, int top, const Image& image, int zoom) {
  for (int y = 0; y < image.height * zoom; ++y) {
    for (int x = 0; x < image.width * zoom; ++x) {
      std::copy_n(image.at(x / zoom, y / zoom), image.channels, sheet.at(left + x, top + y));
    }
  }
}

}  // namespace

Image draw_tiles(const Panel& panel) {
  const int columns = PanelLayout(panel).columns;
  const auto count = static_cast<int>(panel.images.size());
  const int pitch = panel.images.front().width + 1;
  const int line_pitch = panel.images.front().height + 1;
  Image sheet(columns * pitch - 1, (count + columns - 1) / columns * line_pitch - 1,
              panel.images.front().channels, 255);
  for (int i = 0; i < count; ++i)
    paste(sheet, i % columns * pitch, i / columns * line_pitch, panel.images[i], 1);
  return sheet;
}

Image draw_grid(std::span<const Panel> panels) {
  const std::vector<PanelLayout> layouts(panels.begin(), panels.end());
  int width = 0;
  int height = 0;
  int top = 0;  // where the images start, below the tallest caption
  for (const PanelLayout& layout : layouts) {
    width += layout.width + 2 * kMargin;
    height = std::max(height, layout.height);
    top =
        std::max(top, kMargin + static_cast<int>(layout.caption.size()) * kCharacterHeight + kGap);
  }

  Image sheet(width, top + height + kMargin, panels.front().images.front().channels, 255);
  int left = kMargin;
  for (std::size_t p = 0; p < panels.size(); ++p) {
    const PanelLayout& layout = layouts[p];
    for (int line = 0; line < std::ssize(layout.caption); ++line) {
      draw_text(sheet, left, kMargin + line * kCharacterHeight, layout.caption[line]);
    }
    for (int i = 0; i < std::ssize(panels[p].images); ++i) {
      paste(sheet, left + i % layout.columns * layout.pitch,
            top + i / layout.columns * layout.line_pitch, panels[p].images[i], layout.zoom);
    }
    left += layout.width + 2 * kMargin;
  }
  return sheet;
}

}  // namespace causalgan
