#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace causalgan {

/// Decodes the JPEG 2000 data within a DICOM file to [height, width, channels]. Negative samples
/// come out in two's complement. Throws InputError unless the data is whole and has this shape.
std::vector<std::uint16_t> decode_jpeg2000(std::string_view bytes, int width, int height,
                                           int channels);

}  // namespace causalgan
