#pragma once

#include "causalgan/data/images/image.h"
#include "causalgan/image/editor/networks.h"

namespace causalgan {

/// Whether two rows of labels differ in a node that conditions the image.
bool changes_picture(const Schema& schema, std::span<const float> before,
                     std::span<const float> after);

/// A trained editor: all that editing real pictures needs.
struct Editor {
  Editor(Schema schema, const GanOptions& shape, const EditorOptions& options);

  /// Changes pictures from the labels `before` to the labels `after`, which are [rows, nodes]. A
  /// picture stays exactly as it is unless `changes_picture` holds for its row.
  std::vector<Image> edit(std::span<const Image> pictures, std::span<const float> before,
                          std::span<const float> after) const;

  /// Predicts each picture's labels, [rows, nodes]. Only the values of nodes that condition the
  /// image have a meaning.
  std::vector<float> read(std::span<const Image> pictures) const;

  Schema schema;
  GanOptions shape;
  Network network;
  Network judge;
  // The caller sets these, on one device and in the networks' layouts.
  at::Tensor weights;
  at::Tensor judge_weights;
};

}  // namespace causalgan
