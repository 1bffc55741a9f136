#include "data/framing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"

namespace causalgan {
namespace {

/// The source pixels that one output pixel covers along an axis, and each one's share of it.
struct Coverage {
  int first = 0;
  std::vector<float> shares;
};

/// The share of a pixel whose centre is `distance` away, from 0 to 2.
double interpolation_share(Resize resize, double distance) {
  if (resize == Resize::bilinear) return std::max(1 - distance, 0.0);
  // Keys's cubic with a = -0.5.
  if (distance < 1) return (1.5 * distance - 2.5) * distance * distance + 1;
  return ((2.5 - 0.5 * distance) * distance - 4) * distance + 2;
}

/// Interpolates at `position`, where pixel p spans p to p + 1. The outer pixels continue outwards.
Coverage cover_point(Resize resize, double position, int extent) {
  if (position < 0 || position >= extent) return {};
  if (resize == Resize::nearest) return {static_cast<int>(position), {1}};
  const int before = static_cast<int>(std::floor(position - 0.5));
  Coverage coverage{std::max(before - 1, 0), {}};
  coverage.shares.resize(std::min(before + 2, extent - 1) - coverage.first + 1);
  for (int p = before - 1; p <= before + 2; ++p) {
    coverage.shares[std::clamp(p, 0, extent - 1) - coverage.first] +=
        static_cast<float>(interpolation_share(resize, std::abs(p + 0.5 - position)));
  }
  return coverage;
}

/// Spreads a central window of the axis over `size` pixels. What overhangs the source is black.
std::vector<Coverage> cover_axis(int extent, int window, const Framing& framing) {
  const int size = framing.size;
  const int start = (extent - window) / 2;
  const double step = static_cast<double>(window) / size;
  std::vector<Coverage> axis(size);
  for (int i = 0; i < size; ++i) {
    if (framing.resize != Resize::area) {
      axis[i] = cover_point(framing.resize, start + (i + 0.5) * step, extent);
      continue;
    }
    const double low = std::max(start + i * step, 0.0);
    const double high = std::min<double>(start + (i + 1) * step, extent);
    axis[i].first = static_cast<int>(low);
    for (int p = axis[i].first; p < high; ++p) {
      axis[i].shares.push_back(
          static_cast<float>((std::min(high, p + 1.0) - std::max<double>(low, p)) / step));
    }
  }
  return axis;
}

std::pair<int, int> window_size(const Image& source, const Framing& framing) {
  const auto [shorter, longer] = std::minmax(source.width, source.height);
  if (framing.crop > shorter) {
    throw InputError("it is {} x {}, smaller than the crop of {}; --crop 0 switches that off",
                     source.width, source.height, framing.crop);
  }
  if (framing.crop > 0) return {framing.crop, framing.crop};
  if (framing.fit == Fit::stretch) return {source.width, source.height};
  const int side = framing.fit == Fit::crop ? shorter : longer;
  return {side, side};
}

void store_pixel(const std::array<float, 3>& colour, int source_channels, int channels,
                 std::uint8_t* out) {
  const auto to_byte = [](float v) {
    return static_cast<std::uint8_t>(std::clamp(v + 0.5F, 0.0F, 255.0F));
  };
  if (source_channels == 3 && channels == 1) {
    *out = to_byte(0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2]);  // ITU-R BT.601
  } else {
    for (int c = 0; c < channels; ++c) out[c] = to_byte(colour[c % source_channels]);
  }
}

}  // namespace

Image frame_image(const Image& source, const Framing& framing) {
  const auto [window_width, window_height] = window_size(source, framing);
  const std::vector<Coverage> columns = cover_axis(source.width, window_width, framing);
  const std::vector<Coverage> rows = cover_axis(source.height, window_height, framing);

  Image framed(framing.size, framing.size, framing.channels);
  std::vector<float> line(static_cast<std::size_t>(source.width) * source.channels);
  for (int y = 0; y < framing.size; ++y) {
    std::ranges::fill(line, 0.0F);
    for (int source_y = rows[y].first; const float share : rows[y].shares) {
      const std::uint8_t* in = source.at(0, source_y++);
      for (std::size_t i = 0; i < line.size(); ++i) line[i] += share * static_cast<float>(in[i]);
    }
    for (int x = 0; x < framing.size; ++x) {
      std::array<float, 3> colour{};
      for (int i = columns[x].first * source.channels; const float share : columns[x].shares) {
        for (int c = 0; c < source.channels; ++c) colour[c] += share * line[i++];
      }
      store_pixel(colour, source.channels, framing.channels, framed.at(x, y));
    }
  }
  return framed;
}

}  // namespace causalgan
