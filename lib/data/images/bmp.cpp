#include <algorithm>
#include <array>
#include <bit>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

/// Reads Windows bitmaps of 1 to 32 bits, with or without run-length encoding.
class BmpReader {
 public:
  explicit BmpReader(std::string_view bytes) : bytes_(bytes), start_(number(10, 4)) {
    const std::size_t header = number(14, 4);
    const bool is_first_version = header == 12;
    if (!is_first_version && header < 40) fail("its header is of an unknown kind");
    width_ =
        is_first_version ? std::int64_t{number(18, 2)} : static_cast<std::int32_t>(number(18, 4));
    height_ =
        is_first_version ? std::int64_t{number(20, 2)} : static_cast<std::int32_t>(number(22, 4));
    starts_at_top_ = height_ < 0;
    height_ = std::abs(height_);
    bits_ = number(is_first_version ? 24 : 28, 2);
    const std::uint32_t method = is_first_version ? 0 : number(30, 4);
    has_runs_ = (method == 1 && bits_ == 8) || (method == 2 && bits_ == 4);
    const bool has_masks = (method == 3 || method == 6) && (bits_ == 16 || bits_ == 32);
    if (method != 0 && !has_runs_ && !has_masks) fail("its compression is of an unknown kind");
    if (bits_ != 24 && (!std::has_single_bit(bits_) || bits_ > 32)) fail("its depth is unknown");

    if (has_masks) {
      for (std::size_t c = 0; c < (header >= 56 || method == 6 ? 4U : 3U); ++c)
        masks_.at(c) = number(54 + 4 * c, 4);
    } else if (bits_ == 16) {
      masks_ = {0x7c00, 0x3e0, 0x1f, 0};
    }
    if (bits_ <= 8) read_palette(14 + header, is_first_version);
  }

  Image read() {
    const std::int64_t pitch = (width_ * bits_ + 31) / 32 * 4;
    // This is checked first, so that a header that lies costs no memory.
    if (!has_runs_ && width_ > 0 && height_ > std::ssize(bytes_) / pitch) fail("it was cut short");
    const bool is_grey = bits_ <= 8 && std::ranges::all_of(palette_, [](std::uint32_t colour) {
                           return (colour & 0xffffffU) == (colour & 0xffU) * 0x10101U;
                         });
    image_ = blank_image(width_, height_, is_grey ? 1 : 3);
    if (has_runs_) {
      read_runs();
      return std::move(image_);
    }
    for (std::int64_t y = 0; y < height_; ++y) {
      for (std::int64_t x = 0; x < width_; ++x) put(x, y, value_in(start_ + y * pitch, x));
    }
    // Many programs declare an alpha and leave it at 0, which every viewer shows as opaque.
    if (masks_[3] == 0 || has_seen_alpha_) return std::move(image_);
    masks_[3] = 0;
    return read();
  }

 private:
  [[noreturn]] static void fail(std::string_view reason) {
    throw InputError("broken BMP: {}", reason);
  }

  std::uint32_t number(std::size_t at, std::size_t size) const {
    if (at + size > bytes_.size()) fail("it was cut short");
    std::uint32_t value = 0;
    for (std::size_t i = size; i-- > 0;)
      value = value << 8U | static_cast<std::uint8_t>(bytes_[at + i]);
    return value;
  }

  void read_palette(std::size_t at, bool is_first_version) {
    const std::size_t entry = is_first_version ? 3 : 4;
    const std::uint32_t stated = is_first_version ? 0 : number(46, 4);
    const std::size_t count = stated == 0 ? 1U << bits_ : std::min(stated, 1U << bits_);
    for (std::size_t i = 0; i < count && at + (i + 1) * entry <= start_; ++i)
      palette_.push_back(number(at + i * entry, 3));
  }

  /// The stored value of pixel `x` among those that start at byte `at`.
  std::uint32_t value_in(std::size_t at, std::size_t x) const {
    if (bits_ >= 8) return number(at + x * bits_ / 8, bits_ / 8);
    return number(at + x * bits_ / 8, 1) >> (8 - bits_ - x * bits_ % 8) & ((1U << bits_) - 1);
  }

  void put(std::int64_t x, std::int64_t y, std::uint32_t value) {
    if (x >= width_ || y >= height_) return;  // A run may reach into the row's padding.
    if (bits_ <= 8) {
      if (value >= palette_.size()) fail("a pixel's colour is not in its palette");
      value = palette_[value];
    }
    const auto shade = [&](std::uint64_t mask) {
      return mask == 0 ? 0 : static_cast<int>(((value & mask) * 255 + mask / 2) / mask);
    };
    has_seen_alpha_ |= (value & masks_[3]) != 0;
    std::uint8_t* pixel =
        image_.at(static_cast<int>(x), static_cast<int>(starts_at_top_ ? y : height_ - 1 - y));
    for (int c = 0; c < image_.channels; ++c)
      pixel[c] = over_white(shade(masks_.at(c)), masks_[3] == 0 ? 255 : shade(masks_[3]));
  }

  /// Each pair of bytes is a count and a value. With a count of 0, the value is a command.
  void read_runs() {
    constexpr std::uint32_t kEndOfRow = 0;
    constexpr std::uint32_t kEnd = 1;
    constexpr std::uint32_t kJump = 2;
    std::int64_t x = 0;
    std::int64_t y = 0;
    for (std::size_t at = start_; y < height_; at += 2) {
      const std::uint32_t count = number(at, 1);
      const std::uint32_t value = number(at + 1, 1);
      if (count > 0) {
        for (std::uint32_t i = 0; i < count; ++i) put(x++, y, value_in(at + 1, i % (8 / bits_)));
      } else if (value == kEndOfRow) {
        x = 0;
        ++y;
      } else if (value == kEnd) {
        return;
      } else if (value == kJump) {
        at += 2;
        x += number(at, 1);
        y += number(at + 1, 1);
      } else {  // So many pixels follow one by one, padded to an even number of bytes.
        for (std::uint32_t i = 0; i < value; ++i) put(x++, y, value_in(at + 2, i));
        at += (std::size_t{value} * bits_ + 15) / 16 * 2;
      }
    }
  }

  std::string_view bytes_;
  std::size_t start_;  // of the pixels
  std::int64_t width_ = 0;
  std::int64_t height_ = 0;
  std::uint32_t bits_ = 0;
  bool starts_at_top_ = false;
  bool has_runs_ = false;
  bool has_seen_alpha_ = false;
  std::array<std::uint32_t, 4> masks_ = {0xff0000, 0xff00, 0xff, 0};  // red, green, blue, alpha
  std::vector<std::uint32_t> palette_;
  Image image_;
};

}  // namespace

Decoded decode_bmp(std::string_view bytes) {
  return {BmpReader(bytes).read(), ""};
}

}  // namespace causalgan
