#include "causalgan/data/images/jpeg2000.h"

#include <openjpeg.h>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "causalgan/causalgan.h"

namespace causalgan {
namespace {

struct ByteCursor {
  std::string_view bytes;
  std::size_t at = 0;
};

using Jpeg2000Stream = std::unique_ptr<opj_stream_t, void (*)(opj_stream_t*)>;

Jpeg2000Stream stream_over(ByteCursor& cursor) {
  Jpeg2000Stream stream(opj_stream_default_create(OPJ_TRUE), opj_stream_destroy);
  opj_stream_set_user_data(stream.get(), &cursor, nullptr);
  opj_stream_set_user_data_length(stream.get(), cursor.bytes.size());
  opj_stream_set_read_function(stream.get(), [](void* out, OPJ_SIZE_T count, void* data) {
    auto& [bytes, at] = *static_cast<ByteCursor*>(data);
    if (at >= bytes.size()) return static_cast<OPJ_SIZE_T>(-1);
    count = bytes.copy(static_cast<char*>(out), count, at);
    at += count;
    return count;
  });
  opj_stream_set_skip_function(stream.get(), [](OPJ_OFF_T count, void* data) {
    static_cast<ByteCursor*>(data)->at += count;
    return count;
  });
  opj_stream_set_seek_function(stream.get(), [](OPJ_OFF_T place, void* data) -> OPJ_BOOL {
    static_cast<ByteCursor*>(data)->at = place;
    return OPJ_TRUE;
  });
  return stream;
}

}  // namespace

std::vector<std::uint16_t> decode_jpeg2000(std::string_view bytes, int width, int height,
                                           int channels) {
  ByteCursor cursor{bytes};
  const Jpeg2000Stream stream = stream_over(cursor);
  const std::unique_ptr<opj_codec_t, void (*)(opj_codec_t*)> codec(
      opj_create_decompress(bytes.starts_with("\xff\x4f") ? OPJ_CODEC_J2K : OPJ_CODEC_JP2),
      opj_destroy_codec);
  opj_dparameters_t parameters;
  opj_set_default_decoder_parameters(&parameters);
  opj_image_t* header = nullptr;
  const bool has_header = opj_setup_decoder(codec.get(), &parameters) != 0 &&
                          opj_read_header(stream.get(), codec.get(), &header) != 0;
  const std::unique_ptr<opj_image_t, void (*)(opj_image_t*)> image(header, opj_image_destroy);
  const auto has_shape = [&] {
    return std::cmp_equal(image->numcomps, channels) &&
           std::ranges::all_of(std::span(image->comps, image->numcomps),
                               [&](const opj_image_comp_t& plane) {
                                 return std::cmp_equal(plane.w, width) &&
                                        std::cmp_equal(plane.h, height) && plane.prec <= 16;
                               });
  };
  // A palette in the data can change its shape, so that is checked again.
  if (!has_header || !has_shape() || opj_decode(codec.get(), stream.get(), image.get()) == 0 ||
      !has_shape())
    throw InputError("broken DICOM: its pixels cannot be decoded from JPEG 2000");
  std::vector<std::uint16_t> samples(static_cast<std::size_t>(width) * height * channels);
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = image->comps[i % channels].data[i / channels];
  return samples;
}

}  // namespace causalgan
