#include "causalgan/causalgan.h"

namespace causalgan {

std::string_view version() {
  return CAUSALGAN_VERSION;
}

}  // namespace causalgan
