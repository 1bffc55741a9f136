#pragma once

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/data/images/packed_images.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// The folder that holds the packs of this invocation.
fs::path cache_folder(const Invocation& invocation);

/// Opens or builds the pack in the invocation's cache. All ranks call it, and it refuses them if
/// their images differ.
std::shared_ptr<PackedImages> pack_images(const ImageSource& images, const Framing& framing,
                                          const Invocation& invocation, const Ranks& ranks);

struct PackResult {
  fs::path path;
  std::int64_t images = 0;  ///< that are usable
  Framing framing;
};

/// Builds the pack that training with these options would use. Throws InputError for unusable
/// images, unless they are to be skipped.
PackResult pack_dataset(RunOptions options, const Invocation& invocation);

}  // namespace causalgan
