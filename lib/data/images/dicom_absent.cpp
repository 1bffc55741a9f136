#include "causalgan/causalgan.h"
#include "data/images/codecs.h"

namespace causalgan {

Decoded decode_dicom(std::string_view /*bytes*/, const Window& /*window*/) {
  throw InputError(
      "this build cannot read DICOM. Install DCMTK and OpenJPEG, and build with "
      "-DCAUSALGAN_DICOM=ON.");
}

}  // namespace causalgan
