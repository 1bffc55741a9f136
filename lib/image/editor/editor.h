#pragma once

#include "causalgan/data/images/image.h"
#include "causalgan/image/editor/networks.h"

namespace causalgan {

/// Whether two rows of labels differ in a node that conditions the image.
bool changes_image(const Schema& schema, std::span<const float> before,
                   std::span<const float> after);

/// A trained editor: all that editing real images needs.
struct Editor {
  Editor(Schema schema, const GanOptions& shape, const EditorOptions& options);

  /// Changes images from the labels `before` to the labels `after`, which are [rows, nodes]. An
  /// image stays exactly as it is unless `changes_image` holds for its row.
  std::vector<Image> edit(std::span<const Image> images, std::span<const float> before,
                          std::span<const float> after) const;

  struct Reading {
    float value;
    /// The probability that the reader gives that level. It is 0 for a continuous node, whose
    /// reading is never exact.
    float confidence;
  };
  /// Predicts an image's value of each node. Only those of nodes that condition the image have a
  /// meaning.
  std::vector<Reading> read(const Image& image) const;

  Schema schema;
  GanOptions shape;
  Network network;
  Network discriminator;
  // The caller sets these, on one device and in the networks' layouts.
  at::Tensor weights;
  at::Tensor discriminator_weights;
};

}  // namespace causalgan
