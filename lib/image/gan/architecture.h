#pragma once

#include <optional>
#include <string>
#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"

namespace causalgan {

/// The two halves that all of a model's networks are made of. Each appends layers to a network,
/// with names that start with `prefix`.
struct Architecture {
  struct Half {
    std::string prefix;
    int width;
    int size;  ///< of the vector that it reads or writes
    /// Whether this is a generator or CausalGAN's discriminator. These may have layers that the
    /// labelers and the autoencoder lack.
    bool is_player;
  };

  Start start;
  void (*add_decoder)(Network&, const GanOptions&, const Half&);  ///< from vectors to images
  void (*add_encoder)(Network&, const GanOptions&, const Half&);  ///< from images to vectors
};

Architecture default_architecture();
Architecture paper_dcgan_architecture();
Architecture paper_began_architecture();

/// An encoder, a decoder, or one after the other, in the architecture of the model that the options
/// name. What the decoder reads beyond the encoder's output is a side input.
Network assemble_network(const GanOptions& options,
                         const std::optional<Architecture::Half>& encoder,
                         const std::optional<Architecture::Half>& decoder);

/// The usual generator in that architecture: a decoder of noise and labels.
Network assemble_generator(const GanOptions& options, int label_features);

struct Level {
  int side;
  int channels;
};

/// The image, and each halving of it down to a side of 3, 4 or 5. The channels start at `width`,
/// and double up to eight times that. `kernel` decides the rounding, as in add_downsample.
std::vector<Level> pyramid(const GanOptions& options, int width, int kernel);

}  // namespace causalgan
