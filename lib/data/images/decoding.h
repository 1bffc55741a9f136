#pragma once

#include <functional>
#include <map>
#include <span>

#include "causalgan/data/images/framing.h"
#include "causalgan/data/images/image_source.h"

namespace causalgan {

/// Maps the row of each unusable image to a message with its name and the reason.
using BadImages = std::map<std::int64_t, std::string>;

/// Loads one row's image, and crops and resizes it as `framing` says. Throws InputError with the
/// image's name and the reason.
Image load_framed(const ImageSource& source, std::int64_t row, const Framing& framing);

/// Decodes and frames every image on `threads` threads (0 for every core), and hands the pixels
/// to `use` in row order, a block at a time. An unusable image is handed over as black, and is
/// listed in the result.
BadImages decode_all(const ImageSource& source, const Framing& framing, int threads,
                     const std::function<void(std::span<const std::uint8_t>)>& use);

/// Formats the messages of the first few unusable images, each on an indented line of its own.
std::string list_bad_images(const BadImages& bad);

}  // namespace causalgan
