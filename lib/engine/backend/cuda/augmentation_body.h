#pragma once

#include "causalgan/engine/backend/cuda/body.h"

namespace causalgan::kernels {

/// The `augment` of image/gan/modulated/augmentation.h, or its backward pass. Each image is a
/// group.
struct Augmentation {
  static constexpr bool kGroupsAreAdjacent = false;
  /// A row of the settings, in the order of AugmentationColumn.
  struct Settings {
    float brightness, contrast, saturation, right, down, cut_left, cut_top, cut_width, cut_height;
  };

  Index groups, items;
  int width, height, channels;
  bool is_backward;
  const Settings* settings;
  Values input, output;

  /// Where the pixel starts in the input that moves to this item's place, or -1 if none does.
  CAUSALGAN_ANYWHERE int source(Index row, Index item) const {
    const Settings& s = settings[row];
    const int x = static_cast<int>(item) / channels % width;
    const int y = static_cast<int>(item) / channels / width;
    const int from_x = x + static_cast<int>(is_backward ? s.right : -s.right);
    const int from_y = y + static_cast<int>(is_backward ? s.down : -s.down);
    // The rectangle is cut from the shifted image.
    const float across = static_cast<float>(is_backward ? from_x : x) - s.cut_left;
    const float below = static_cast<float>(is_backward ? from_y : y) - s.cut_top;
    const bool is_cut = across >= 0 && across < s.cut_width && below >= 0 && below < s.cut_height;
    if (is_cut || from_x < 0 || from_x >= width || from_y < 0 || from_y >= height) return -1;
    return static_cast<int>(row * items) + (from_y * width + from_x) * channels;
  }

  // The contrast needs the image's mean, which the backward pass takes after moving it back.
  CAUSALGAN_ANYWHERE Total term(Index row, Index item) const {
    if (!is_backward) return {input[row * items + item], 0, 0};
    const int pixel = source(row, item);
    return {pixel < 0 ? 0 : input[pixel + item % channels], 0, 0};
  }
  CAUSALGAN_ANYWHERE void finish(Index /*row*/, Total /*total*/) const {}
  CAUSALGAN_ANYWHERE void apply(Index row, Index item, Total total) const {
    const Settings& s = settings[row];
    const float of_mean = -s.contrast * total.a / static_cast<float>(items);
    float value = is_backward ? of_mean : 0;
    if (const int pixel = source(row, item); pixel >= 0) {
      float grey = 0;
      for (int c = 0; c < channels; ++c) grey += input[pixel + c] / static_cast<float>(channels);
      const float own = input[pixel + item % channels];
      value = (1 + s.contrast) * (own + s.saturation * (own - grey)) + of_mean +
              (is_backward ? 0 : s.brightness);
    }
    output.set(row * items + item, value);
  }
};

}  // namespace causalgan::kernels
