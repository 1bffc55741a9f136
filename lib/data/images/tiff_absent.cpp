#include "causalgan/causalgan.h"
#include "data/images/codecs.h"

namespace causalgan {

Decoded decode_tiff(std::string_view /*bytes*/, const Window& /*window*/) {
  throw InputError(
      "this build cannot read TIFF. Install libtiff, and build with -DCAUSALGAN_TIFF=ON.");
}

}  // namespace causalgan
