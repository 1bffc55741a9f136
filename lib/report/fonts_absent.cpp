#include "report/fonts.h"

namespace causalgan {

const Glyph* find_glyph(char32_t /*code*/) {
  return nullptr;
}

}  // namespace causalgan
