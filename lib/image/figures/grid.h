#pragma once

#include <span>
#include <string>
#include <vector>

#include "causalgan/data/images/image.h"

namespace causalgan {

/// Images of one size under a caption.
struct Panel {
  std::string caption;
  std::vector<Image> images;  ///< must not be empty
  int columns = 0;            ///< 0 chooses a grid that is nearly square
};

/// Sets the panels side by side, each as a grid. Small images are enlarged by a
/// whole factor, and long captions wrap.
Image draw_grid(std::span<const Panel> panels);

/// Draws one panel's images as a grid at their own size, without the caption.
Image draw_tiles(const Panel& panel);

}  // namespace causalgan
