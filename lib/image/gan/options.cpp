#include "causalgan/image/gan/options.h"

#include "causalgan/image/gan/model_table.h"

namespace causalgan {

bool GanOptions::couples_rows() const {
  return recipe_of(*this).couples_rows;
}

GanOptions gan_defaults(ImageModel model, bool paper) {
  return recipe_of(model, paper).defaults;
}

}  // namespace causalgan
