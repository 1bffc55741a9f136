#pragma once

#include <string>
#include "gan/options.h"
#include "nn/network.h"

namespace causalgan {

/// The two halves that all of a model's networks are made of. Each appends layers to a network,
/// with names that start with `prefix`.
struct Architecture {
  struct Half {
    std::string prefix;
    int width;
    int size;  ///< of the vector that it reads or writes
    /// In a generator or in CausalGAN's discriminator, which may have layers of their own.
    bool is_player;
  };

  Start start;
  void (*add_decoder)(Network&, const GanOptions&, const Half&);  ///< from vectors to images
  void (*add_encoder)(Network&, const GanOptions&, const Half&);  ///< from images to vectors
};

Architecture paper_dcgan_architecture();
Architecture paper_began_architecture();

struct Level {
  int side;
  int channels;
};

/// The image, and each halving of it down to a side of 3, 4 or 5. The channels start at `width`,
/// and double up to eight times that. `kernel` decides the rounding, as in add_downsample.
std::vector<Level> pyramid(const GanOptions& options, int width, int kernel);

}  // namespace causalgan
