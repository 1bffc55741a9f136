#include "causalgan/data/demo/cartoon.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace causalgan {
namespace {

using Colour = std::array<float, 3>;
constexpr int kFaceSide = 64;
constexpr Colour kInk = {30, 24, 28};
constexpr Colour kWhite = {252, 252, 250};

Colour blend(const Colour& a, const Colour& b, float t) {
  return {a[0] + (b[0] - a[0]) * t, a[1] + (b[1] - a[1]) * t, a[2] + (b[2] - a[2]) * t};
}

// Each shape function returns the signed distance of the point (x, y) from the shape's outline,
// which is negative inside the shape.
float ellipse(float x, float y, float rx, float ry) {
  return (std::sqrt(x * x / (rx * rx) + y * y / (ry * ry)) - 1) * std::min(rx, ry);
}

float rounded_box(float x, float y, float rx, float ry, float corner) {
  const float dx = std::max(std::abs(x) - rx + corner, 0.0F);
  const float dy = std::max(std::abs(y) - ry + corner, 0.0F);
  return std::sqrt(dx * dx + dy * dy) - corner;
}

/// The random traits of a face that do not depend on its labels.
struct FaceStyle {
  float shift_x, shift_y, tilt, zoom, turn;
  Colour background, skin, hair, grey_hair, shirt;

  explicit FaceStyle(Random& r)
      : shift_x(r.uniform(-0.08F, 0.08F)),
        shift_y(r.uniform(-0.05F, 0.05F)),
        tilt(r.uniform(-0.13F, 0.13F)),
        zoom(r.uniform(0.96F, 1.08F)),
        turn(r.uniform(-0.05F, 0.05F)),
        background{r.uniform(70, 170), r.uniform(130, 215), r.uniform(150, 240)},
        skin(blend({255, 224, 196}, {186, 128, 88}, r.uniform())),
        hair(blend({40, 26, 20}, {165, 88, 28}, r.uniform())),
        grey_hair(blend({205, 205, 210}, {240, 240, 240}, r.uniform())),
        shirt{r.uniform(30, 230), r.uniform(30, 230), r.uniform(30, 230)} {}
};

/// Paints one pixel, back to front. The face spans -1 to 1, with y pointing down.
class FacePixel {
 public:
  FacePixel(const FaceLabels& labels, const FaceStyle& style, float x, float y)
      : face_(labels),
        style_(style),
        hair_(labels.young ? style.hair : style.grey_hair),
        colour_(style.background) {
    paint_head(x, y);
    // The features are symmetric, and slide sideways as the head turns.
    const float side = std::abs(x - style.turn);
    if (y < 0.2F) paint_eyes(side, y + 0.1F);
    if (y > 0) paint_mouth(side, y - 0.5F);
  }

  const Colour& colour() const { return colour_; }

 private:
  void paint(float distance, const Colour& colour, float opacity = 1) {
    const float cover = std::clamp(0.5F - distance * kFaceSide / 2, 0.0F, 1.0F);
    if (cover > 0) colour_ = blend(colour_, colour, cover * opacity);
  }

  void paint_head(float x, float y) {
    paint(ellipse(x, y - 1.2F, 0.9F, 0.38F), style_.shirt);
    if (!face_.male) {
      const float long_hair = rounded_box(x, y - 0.16F, 0.87F, 1.08F, 0.62F);
      const float neckline = ellipse(x, y - 1.0F, 0.36F, 0.5F);
      paint(std::max({long_hair, -neckline, face_.bald ? -0.3F - y : -1}), hair_);
    }
    paint(rounded_box(x, y - 0.78F, 0.22F, 0.16F, 0.1F), blend(style_.skin, kInk, 0.15F));
    if (face_.male) paint(ellipse(std::abs(x) - 0.65F, y - 0.02F, 0.09F, 0.14F), style_.skin);
    const bool square_jaw = face_.male && y > 0;
    paint(square_jaw ? rounded_box(x, y, 0.62F, 0.8F, 0.38F) : ellipse(x, y, 0.62F, 0.8F),
          style_.skin);

    const float cap = ellipse(x, y + 0.26F, 0.68F, 0.64F);
    if (face_.bald) {
      paint(std::max(cap, ellipse(std::abs(x) - 0.62F, y + 0.26F, 0.11F, 0.17F)), hair_);
    } else {
      const float hairline = face_.male ? rounded_box(x, y - 0.2F, 0.55F, 0.74F, 0.16F)
                                        : ellipse(x, y - 0.12F, 0.6F, 0.7F);
      paint(std::max({cap, -hairline, y + 0.12F}), hair_);
    }
  }

  /// `y` is 0 at the eyes.
  void paint_eyes(float side, float y) {
    const float x = side - 0.27F;
    if (!face_.young) {
      paint(rounded_box(side, y + 0.35F, 0.3F, 0.016F, 0.016F), kInk, 0.35F);
    }
    const float brow = face_.male ? 0.036F : 0.02F;
    paint(rounded_box(x, y + 0.23F, 0.15F, brow, brow), blend(hair_, kInk, 0.2F));
    const float lens = rounded_box(x, y, 0.22F, 0.18F, 0.11F);
    if (face_.eyeglasses) paint(lens, {150, 205, 255}, 0.6F);
    if (face_.narrow_eyes) {
      paint(rounded_box(x, y, 0.14F, 0.028F, 0.028F), kInk);
    } else {
      paint(ellipse(x, y, 0.15F, 0.12F), kWhite);
      paint(ellipse(x, y, 0.075F, 0.085F), kInk);
    }
    if (face_.eyeglasses) paint(std::abs(lens) - 0.032F, {20, 30, 90});
  }

  /// `y` is 0 at the mouth.
  void paint_mouth(float side, float y) {
    paint(ellipse(side, y + 0.38F, 0.07F, 0.05F), kInk, 0.25F);
    const float width = face_.smiling ? 0.34F : 0.19F;
    const float curved = face_.smiling ? y - 0.07F + 1.5F * side * side : y - 0.03F;
    const float gap = face_.mouth_open ? 0.065F : 0.008F;
    const float opening = rounded_box(side, curved, width, gap, gap);
    if (face_.lipstick) {
      paint(opening - 0.068F, {222, 16, 56});
    } else {
      paint(opening - 0.04F, {96, 52, 44});
    }
    if (face_.mouth_open) paint(opening, kWhite);
    if (face_.mustache) {
      paint(rounded_box(side, y + 0.22F - 0.45F * side * side, 0.38F, 0.078F, 0.07F), kInk);
    }
  }

  const FaceLabels& face_;
  const FaceStyle& style_;
  Colour hair_;
  Colour colour_;
};

}  // namespace

Image draw_face(const FaceLabels& labels, Random style) {
  const FaceStyle look(style);
  const float cosine = std::cos(look.tilt) / look.zoom;
  const float sine = std::sin(look.tilt) / look.zoom;
  Image image(kFaceSide, kFaceSide, 3);
  for (int row = 0; row < kFaceSide; ++row) {
    for (int column = 0; column < kFaceSide; ++column) {
      const float x = static_cast<float>(2 * column + 1) / kFaceSide - 1 - look.shift_x;
      const float y = static_cast<float>(2 * row + 1) / kFaceSide - 1 - look.shift_y;
      const FacePixel pixel(labels, look, cosine * x + sine * y, cosine * y - sine * x);
      std::ranges::transform(pixel.colour(), image.at(column, row),
                             [](float v) { return static_cast<std::uint8_t>(v); });
    }
  }
  return image;
}

}  // namespace causalgan
