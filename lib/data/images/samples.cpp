#include "causalgan/data/images/samples.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

using enum SampleType::Kind;

double half_to_double(std::uint64_t bits) {
  const auto exponent = static_cast<int>((bits >> 10U) & 31U);
  const auto fraction = static_cast<double>(bits & 1023U);
  const double size = exponent == 31  ? NAN
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15U == 0 ? size : -size;
}

/// The values that become black and white if the user names none.
Window usual_window(const SampleType& type) {
  if (type.kind == real || type.kind == boolean) return {0, 1};
  return {0, type.bytes == 2 ? 65535.0 : 255.0};
}

}  // namespace

bool SampleType::is_known() const {
  if (kind == boolean) return bytes == 1;
  return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && kind != real);
}

double SampleType::read(std::string_view data, std::size_t index) const {
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) {
    bits = bits << 8U |
           static_cast<std::uint8_t>(data[index * bytes + (is_big_endian ? i : bytes - 1 - i)]);
  }
  if (kind == integer) {
    const int unused = 64 - 8 * bytes;
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  if (kind != real) return static_cast<double>(bits);
  if (bytes == 2) return half_to_double(bits);
  return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                    : std::bit_cast<double>(bits);
}

Image shade_samples(const Samples& samples, const Window& window) {
  const auto& [data, type, width, height, channels, strides] = samples;
  Image image = blank_image(width, height, channels >= 3 ? 3 : 1);
  const bool is_narrow = type.bytes == 1 && type.kind != integer;
  const Window usual = usual_window(type);
  const Window taken = is_narrow || window == Window() ? usual : window;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const auto value = [&](std::int64_t c) {
        const double number = samples.type.read(
            samples.data, y * samples.strides[0] + x * samples.strides[1] + c * samples.strides[2]);
        if (!std::isfinite(number)) throw InputError("some of its values are NaN or infinite");
        return number;
      };
      const int alpha =
          channels > image.channels ? through_window(value(channels - 1), usual) : 255;
      for (int c = 0; c < image.channels; ++c) {
        const double number = value(c);
        least = std::min(least, number);
        most = std::max(most, number);
        image.at(x, y)[c] = over_white(through_window(number, taken), alpha);
      }
    }
  }
  constexpr double kRounding = 1e-3;
  if (window == Window() && (least < usual.low - kRounding || most > usual.high + kRounding)) {
    throw InputError(
        "its values run from {:g} to {:g}. Say which values are black and white with --window "
        "LO,HI",
        least, most);
  }
  if (!is_narrow)
    image.peak_of_16_bits = usual == Window() ? static_cast<int>(std::max(most, 1.0)) : 65535;
  return image;
}

}  // namespace causalgan
