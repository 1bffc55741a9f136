#pragma once

#include <span>
#include <vector>

#include "data/image.h"
#include "data/schema.h"
#include "gan/options.h"
#include "nn/network.h"

namespace causalgan {

/// The generator's input on the CPU: for each row of `values`, normal noise, then its features.
/// Those of a node that does not condition the image are 0.
at::Tensor generator_input(const Schema& schema, std::span<const float> values, int noise_size,
                           const RandomOfRow& random);

/// A trained generator: all that drawing pictures needs.
struct Generator {
  Generator(Schema schema, const GanOptions& options);

  /// A picture for each row of `values`. Its noise depends on the seed and on `first` + the row.
  std::vector<Image> draw(std::span<const float> values, std::uint64_t seed,
                          std::int64_t first) const;

  Schema schema;
  GanOptions options;
  Network network;
  at::Tensor weights;  ///< for the caller to set, in the network's layout
};

}  // namespace causalgan
