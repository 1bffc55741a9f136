#include "causalgan/data/images/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

/// The header is a Python dictionary. This returns its text from the value of `key` on.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw InputError("broken npy: its header has no {}", key);
  return trim(header.substr(colon + 1));
}

/// Parses a description such as '<f4'.
SampleType parse_sample_type(std::string_view text) {
  constexpr std::string_view kKinds = "buif";  // in the order of SampleType::Kind
  if (text.size() >= 5 && text[0] == text[4] && kKinds.find(text[2]) != std::string_view::npos) {
    const SampleType type{static_cast<SampleType::Kind>(kKinds.find(text[2])), text[3] - '0',
                          text[1] == '>'};
    if (type.is_known()) return type;
  }
  throw InputError("the array does not hold plain numbers");
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) throw InputError("broken npy: its shape is not a tuple");
  std::vector<std::int64_t> shape;
  for (const std::string& part : split(text.substr(1, text.find(')') - 1), ',')) {
    if (part.empty()) continue;
    std::int64_t& size = shape.emplace_back(-1);
    std::from_chars(part.data(), part.data() + part.size(), size);
    if (size < 0) throw InputError("broken npy: its shape is not made of sizes");
  }
  return shape;
}

/// The channels lie along the shorter of the first and the last dimension.
Samples chosen_channels(const NpyArray& array, const std::string& choice) {
  const auto& [type, shape, strides, data] = array;
  const bool come_first = shape[0] < shape[2];
  const std::int64_t count = come_first ? shape[0] : shape[2];
  Samples samples =
      come_first ? Samples{data, type, shape[2], shape[1], 4, {strides[1], strides[2], strides[0]}}
                 : Samples{data, type, shape[1], shape[0], 4, {strides[0], strides[1], strides[2]}};
  if (choice == kRgbaChannels) return count == 4 ? samples : array.image({});
  const std::vector<std::int64_t> places = parse_array_channels(choice);
  if (std::ranges::max(places) >= count) {
    throw InputError("it has {}, so --array-channels can name none above {}",
                     count_of(count, "channel"), count - 1);
  }
  samples.channels = std::ssize(places);
  std::ranges::copy(places, samples.places.begin());
  return samples;
}

}  // namespace

std::vector<std::int64_t> parse_array_channels(const std::string& text) {
  std::vector<std::int64_t> places;
  for (const std::string& part : split(text, ',')) {
    std::int64_t& place = places.emplace_back(-1);
    if (std::from_chars(part.data(), part.data() + part.size(), place).ptr !=
        part.data() + part.size())
      place = -1;
  }
  if ((places.size() != 1 && places.size() != 3) || std::ranges::min(places) < 0) {
    throw InputError(R"(expected one or three numbers from 0 up, as in 0,1,2, or {}, not "{}")",
                     kRgbaChannels, text);
  }
  return places;
}

NpyArray parse_npy(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with("\x93NUMPY")) throw InputError("not an npy array");
  const SampleType length_type{.bytes = bytes[6] == 1 ? 2 : 4};
  const auto length = static_cast<std::size_t>(length_type.read(bytes.substr(8), 0));
  bytes.remove_prefix(8 + length_type.bytes);
  if (length > bytes.size()) throw InputError("broken npy: it was cut short");
  const std::string_view header = bytes.substr(0, length);
  NpyArray array{parse_sample_type(header_value(header, "descr")),
                 parse_shape(header_value(header, "shape")),
                 {},
                 bytes.substr(length)};

  const bool first_is_fastest = header_value(header, "fortran_order").starts_with("True");
  const std::int64_t room = std::ssize(array.data) / array.type.bytes;
  array.strides.resize(array.shape.size());
  std::int64_t count = 1;
  for (std::size_t i = 0; i < array.shape.size(); ++i) {
    const std::size_t d = first_is_fastest ? i : array.shape.size() - 1 - i;
    array.strides[d] = count;
    if (array.shape[d] == 0) throw InputError("the array is empty");
    if (array.shape[d] > room / count) throw InputError("broken npy: it was cut short");
    count *= array.shape[d];
  }
  return array;
}

std::string npy_header(std::string_view type, const std::vector<std::int64_t>& shape) {
  constexpr char kLength = 118;  // The numbers then start at byte 128.
  const std::string dictionary = fmt::format(
      "{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}", type, fmt::join(shape, ", "));
  return fmt::format("\x93NUMPY\1{0}{1}{0}{2:{3}}\n", '\0', kLength, dictionary, kLength - 1);
}

NpyArray NpyArray::operator[](std::int64_t index) const {
  return {type,
          {shape.begin() + 1, shape.end()},
          {strides.begin() + 1, strides.end()},
          data.substr(index * strides.front() * type.bytes)};
}

Samples NpyArray::image(const Window& window) const {
  if (shape.size() == 3 && !window.array_channels.empty())
    return chosen_channels(*this, window.array_channels);
  const auto counts_channels = [](std::int64_t size) {
    return size == 1 || size == 3 || size == 4;
  };
  if (shape.size() == 2) return {data, type, shape[1], shape[0], 1, {strides[0], strides[1], 0}};
  if (shape.size() == 3 && counts_channels(shape[2]))
    return {data, type, shape[1], shape[0], shape[2], {strides[0], strides[1], strides[2]}};
  // Four planes are more often four measurements than colours with an alpha.
  if (shape.size() == 3 && (shape[0] == 1 || shape[0] == 3))
    return {data, type, shape[2], shape[1], shape[0], {strides[1], strides[2], strides[0]}};
  throw InputError("an array of shape ({:.60}) is not one grey or colour picture{}",
                   fmt::to_string(fmt::join(shape, ", ")),
                   shape.size() == 3 ? ". Choose among its channels with --array-channels." : "");
}

Image NpyArray::shaded(const Window& window) const {
  const Samples samples = image(window);
  if (samples.channels == 4 && window.reads_as_meant && window.array_channels.empty() &&
      !is_opaque(samples)) {
    throw InputError(
        "its four channels may be measurements or colours with an alpha. Choose one or three, as "
        "in --array-channels 0,1,2, or pass --array-channels {}",
        kRgbaChannels);
  }
  return shade_samples(samples, window);
}

Decoded decode_npy(std::string_view bytes, const Window& window) {
  return {parse_npy(bytes).shaded(window), ""};
}

}  // namespace causalgan
