#pragma once

#include <span>
#include <vector>

#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/schema.h"
#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// The generator's input on the CPU: for each row of `values`, noise, then its features. Those of a
/// node that does not condition the image are 0. A binary value may lie between 0 and 1.
at::Tensor generator_input(const Schema& schema, std::span<const float> values,
                           const GanOptions& options, const RandomOfRow& random);

/// A binary value as the paper's CausalGAN blurs it: moved to 0.3 or 0.7, and then by the noise of
/// its row, which all labels share. `random` is the row's, as generator_input gets it.
float blurred_label(float value, const GanOptions& options, const Random& random);

/// Bytes, [rows, side, side, channels], as the networks read them: channels-last, from -1 to 1.
at::Tensor bytes_to_images(const at::Tensor& bytes);
/// Images of one size, as the networks read them.
at::Tensor images_to_tensor(std::span<const Image> images);

/// The reverse of images_to_tensor, from any device. Values beyond -1 and 1 are clamped.
std::vector<Image> tensor_to_images(const at::Tensor& tensor);

/// How many images of this shape to put through a network at a time, which bounds the memory
/// that activations take.
std::int64_t images_at_once(const GanOptions& options);

/// A trained generator: all that drawing images needs.
struct Generator {
  Generator(Schema schema, const GanOptions& options);

  /// The input from which `draw` with the same arguments makes its images.
  at::Tensor input(std::span<const float> values, std::uint64_t seed, std::int64_t first) const;

  /// An image for each row of `values`. Its noise depends on the seed and on `first` + the row.
  std::vector<Image> draw(std::span<const float> values, std::uint64_t seed,
                          std::int64_t first) const;

  /// An image for each row of `values`, with noise from `random(row)`.
  std::vector<Image> draw(std::span<const float> values, const RandomOfRow& random) const;

  /// An image for each row of what `generator_input` gives.
  std::vector<Image> draw(const at::Tensor& input) const;

  /// Takes a copy of weights in training. If the network has BatchNorm, the statistics for it come
  /// from a fixed batch with the SCM's labels.
  void adopt(const at::Tensor& trained, const Scm& scm, std::uint64_t seed);

  Schema schema;
  GanOptions options;
  Network network;
  at::Tensor weights;  ///< for the caller to set, in the network's layout
};

}  // namespace causalgan
