#include "causalgan/causalgan.h"
#include "data/images/codecs.h"

namespace causalgan {

Decoded decode_webp(std::string_view /*bytes*/) {
  throw InputError(
      "this build cannot read WebP. Install libwebp, and build with -DCAUSALGAN_WEBP=ON.");
}

}  // namespace causalgan
