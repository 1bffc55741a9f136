#pragma once

#include <vector>

#include "causalgan/core/files.h"
#include "causalgan/data/images/image_source.h"

namespace causalgan {

/// What one look at an image tells. All is 0 for an image that cannot be decoded.
struct ImageFacts {
  StoredValues stored = {};
  std::uint64_t content = 0;  ///< a hash of the decoded image, which its copies share
  int width = 0;
  int height = 0;
  int channels = 0;
  bool is_flat = false;     ///< whether all of its pixels are equal
  bool has_colour = false;  ///< whether any pixel is not grey

  bool is_readable() const { return width > 0; }
};

/// The facts of each row's image.
using Survey = std::vector<ImageFacts>;

ImageFacts facts_of(const Image& image);

struct SurveyOptions {
  fs::path cache_folder;
  bool may_write = true;  ///< whether a new survey is saved there
  int threads = 0;        ///< 0 for every core
};

/// Decodes every image, unless the cache has a current survey. `window` is the one that the source
/// has. Its ends do not affect the result.
Survey survey_images(ImageSource& images, const Window& window, const SurveyOptions& options);

}  // namespace causalgan
