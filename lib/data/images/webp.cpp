#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/codecs.h"

namespace causalgan {
namespace {

std::string webp_exif(const WebPData& file) {
  constexpr std::string_view kStart("Exif\0\0", 6);
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> parts(WebPDemux(&file),
                                                                   WebPDemuxDelete);
  WebPChunkIterator chunk;
  if (!parts || WebPDemuxGetChunk(parts.get(), "EXIF", 1, &chunk) == 0) return "";
  std::string exif(reinterpret_cast<const char*>(chunk.chunk.bytes), chunk.chunk.size);
  WebPDemuxReleaseChunkIterator(&chunk);
  return exif.starts_with(kStart) ? exif : exif.insert(0, kStart);
}

}  // namespace

Decoded decode_webp(std::string_view bytes) {
  const WebPData file{reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(file.bytes, file.size, &features) != VP8_STATUS_OK)
    throw InputError("broken WebP: its header cannot be read");
  if (features.has_animation != 0) throw InputError("it is an animation, not one picture");
  Image image = blank_image(features.width, features.height, 3);
  std::vector<std::uint8_t> rgba(image.pixels.size() / 3 * 4);
  if (WebPDecodeRGBAInto(file.bytes, file.size, rgba.data(), rgba.size(), 4 * image.width) ==
      nullptr)
    throw InputError("broken WebP: it is damaged, or was cut short");
  for (std::size_t i = 0; i < image.pixels.size(); ++i)
    image.pixels[i] = over_white(rgba[i / 3 * 4 + i % 3], rgba[i / 3 * 4 + 3]);
  return {std::move(image), webp_exif(file)};
}

}  // namespace causalgan
