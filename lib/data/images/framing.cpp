#include "causalgan/data/images/framing.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "causalgan/causalgan.h"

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
  const int first = before + 1 - kResamplingReach;
  const int last = before + kResamplingReach;
  Coverage coverage{std::max(first, 0), {}};
  coverage.shares.resize(std::min(last, extent - 1) - coverage.first + 1);
  for (int p = first; p <= last; ++p) {
    coverage.shares[std::clamp(p, 0, extent - 1) - coverage.first] +=
        static_cast<float>(interpolation_share(resize, std::abs(p + 0.5 - position)));
  }
  return coverage;
}

/// Spreads a central window of the axis over `size` pixels. What overhangs the source is black.
std::vector<Coverage> cover_axis(int extent, int window, int size, Resize resize) {
  const int start = (extent - window) / 2;
  const double step = static_cast<double>(window) / size;
  std::vector<Coverage> axis(size);
  for (int i = 0; i < size; ++i) {
    if (resize != Resize::area) {
      axis[i] = cover_point(resize, start + (i + 0.5) * step, extent);
      continue;
    }
    const double low = std::max(start + i * step, 0.0);
    const double high = std::min<double>(start + (i + 1) * step, extent);
    axis[i].first = std::min(static_cast<int>(low), extent);
    axis[i].shares.reserve(static_cast<std::size_t>(step) + 2);
    for (int p = axis[i].first; p < high; ++p) {
      axis[i].shares.push_back(
          static_cast<float>((std::min(high, p + 1.0) - std::max<double>(low, p)) / step));
    }
  }
  return axis;
}

/// A pixel in one vector. The values beyond its channels mean nothing.
using Pixel = std::array<float, 4>;

Pixel blend(const float* pixel, int channels, const std::vector<float>& shares) {
  Pixel colour{};
  for (const float share : shares) {
    for (std::size_t c = 0; c < colour.size(); ++c) colour[c] += share * pixel[c];
    pixel += channels;
  }
  return colour;
}

/// Writes a whole Pixel if it keeps the channels.
void store_colour(Pixel colour, int source_channels, int channels, float* out) {
  if (source_channels == channels) {
    std::ranges::copy(colour, out);
  } else if (channels == 1) {
    *out = 0.299F * colour[0] + 0.587F * colour[1] + 0.114F * colour[2];  // ITU-R BT.601
  } else {
    std::fill_n(out, channels, colour[0]);
  }
}

}  // namespace

std::pair<int, int> window_size(const Image& source, const Framing& framing) {
  if (framing.crop > std::min(source.width, source.height)) {
    throw InputError("it is {} x {}, smaller than the crop of {}; --crop 0 switches that off",
                     source.width, source.height, framing.crop);
  }
  const int width = framing.crop > 0 ? framing.crop : source.width;
  const int height = framing.crop > 0 ? framing.crop : source.height;
  if (framing.fit == Fit::stretch) return {width, height};
  const auto [inside, around] = std::minmax(
      {static_cast<double>(width) / framing.size, static_cast<double>(height) / framing.height()});
  const double scale = framing.fit == Fit::pad && framing.crop == 0 ? around : inside;
  const auto scaled = [&](int side) {
    return std::max(static_cast<int>(std::lround(side * scale)), 1);
  };
  return {scaled(framing.size), scaled(framing.height())};
}

Image frame_image(const Image& source, const Framing& framing) {
  const auto [window_width, window_height] = window_size(source, framing);
  const std::vector<Coverage> columns =
      cover_axis(source.width, window_width, framing.size, framing.resize);
  const std::vector<Coverage> rows =
      cover_axis(source.height, window_height, framing.height(), framing.resize);
  const int unread =
      std::max((source.width - window_width) / 2 - kResamplingReach, 0) * source.channels;
  const int length = source.width * source.channels;

  Image framed(framing.size, framing.height(), framing.channels);
  const std::size_t width = framing.bytes() / framing.height();
  std::vector<float> line(length + Pixel().size());
  std::vector<float> shrunk(width + Pixel().size());
  for (int y = 0; y < framing.height(); ++y) {
    std::fill(&line[unread], &line[length - unread], 0.0F);
    for (int source_y = rows[y].first; const float share : rows[y].shares) {
      const std::uint8_t* in = source.at(0, source_y++);
      for (int i = unread; i < length - unread; ++i) line[i] += share * static_cast<float>(in[i]);
    }
    for (float* out = shrunk.data(); const auto& [first, shares] : columns) {
      store_colour(blend(line.data() + first * source.channels, source.channels, shares),
                   source.channels, framing.channels, out);
      out += framing.channels;
    }
    std::transform(shrunk.data(), &shrunk[width], framed.at(0, y), [](float value) {
      const float raised = value + 0.5F;  // std::lround would not be vectorised
      return static_cast<std::uint8_t>(std::clamp(static_cast<int>(raised), 0, 255));
    });
  }
  return framed;
}

}  // namespace causalgan
