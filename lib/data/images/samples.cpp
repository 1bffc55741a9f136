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

double sample_at(const Samples& samples, std::int64_t x, std::int64_t y, std::int64_t channel) {
  const auto& [down, across, deeper] = samples.strides;
  const double number =
      samples.type.read(samples.data, y * down + x * across + samples.places[channel] * deeper);
  if (!std::isfinite(number)) throw InputError("some of its values are NaN or infinite");
  return number;
}

StoredValues stored_values(const Samples& samples, const Image& shape) {
  StoredValues stored{samples.type.kind == real ? Units::real : Units::whole, HUGE_VAL, -HUGE_VAL};
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int c = 0; c < shape.channels; ++c) {
        const double number = sample_at(samples, x, y, c);
        stored.least = std::min(stored.least, number);
        stored.most = std::max(stored.most, number);
      }
    }
  }
  if (std::max(-stored.least, stored.most) > 1e300) throw InputError("its values are too large");
  return stored;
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
  const SampleType& type = samples.type;
  Image image = blank_image(samples.width, samples.height, samples.channels >= 3 ? 3 : 1);
  const bool is_narrow = type.bytes == 1 && type.kind != integer;
  const Window usual = usual_window(type);
  if (!is_narrow) image.stored = stored_values(samples, image);
  const Window ends = is_narrow ? usual : ends_for(image.stored, window, usual);
  const double least = image.stored.least;
  const double most = image.stored.most;
  constexpr double kRounding = 1e-3;
  if (!window.covers(image.stored.units) &&
      (least < ends.low - kRounding || most > ends.high + kRounding)) {
    throw InputError(
        "its values run from {:g} to {:g}. Say which values are black and white with --window "
        "LO,HI",
        least, most);
  }
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const int alpha = samples.channels > image.channels
                            ? through_window(sample_at(samples, x, y, samples.channels - 1), usual)
                            : 255;
      for (int c = 0; c < image.channels; ++c)
        image.at(x, y)[c] = over_white(through_window(sample_at(samples, x, y, c), ends), alpha);
    }
  }
  return image;
}

bool is_opaque(const Samples& samples) {
  const double full = usual_window(samples.type).high;
  for (std::int64_t y = 0; y < samples.height; ++y) {
    for (std::int64_t x = 0; x < samples.width; ++x) {
      if (sample_at(samples, x, y, samples.channels - 1) != full) return false;
    }
  }
  return true;
}

}  // namespace causalgan
