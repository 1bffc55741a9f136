#pragma once

#include <functional>
#include <map>
#include <span>

#include "data/images/framing.h"
#include "data/images/image_source.h"

namespace causalgan {

/// By row: the picture's name, and why it cannot be used.
using BadImages = std::map<std::int64_t, std::string>;

/// Throws InputError with the picture's name and the reason.
Image load_framed(const ImageSource& source, std::int64_t row, const Framing& framing);

/// Decodes and frames every picture on `threads` threads (0 for every core), and hands them to
/// `use` in order, a block at a time. One that cannot be used is black.
BadImages decode_all(const ImageSource& source, const Framing& framing, int threads,
                     const std::function<void(std::span<const std::uint8_t>)>& use);

/// The reasons of the first few, each on an indented line of its own.
std::string list_bad_images(const BadImages& bad);

}  // namespace causalgan
