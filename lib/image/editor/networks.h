#pragma once

#include <span>

#include "causalgan/data/tables/schema.h"
#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"

namespace causalgan {

/// The t of finish_edit, in the units of images that run from -1 to 1.
inline constexpr double kFaintChange = 0.05;

/// A continuous value as the editor reads it. One far outside the node's range would overflow the
/// networks, so it stops at the range's length beyond its ends.
float editable_value(const Variable& node, float value);

/// Returns [rows, features] on the CPU: 1 in the features of each node that conditions the image
/// and whose value differs between `before` and `after`, and otherwise 0. A missing value is NaN in
/// both, and does not differ.
at::Tensor changed_features(const Schema& schema, std::span<const float> before,
                            std::span<const float> after);

/// The editor's condition, [rows, 2 features]: the change of each feature, and then the old
/// features of the nodes that change. The editor is not told the other labels, so it treats a
/// combination that the data lacks, such as a woman with a mustache, like those that it has seen.
at::Tensor edit_condition(const Schema& schema, std::span<const float> before,
                          std::span<const float> after);

/// A U-Net from images x, with an edit_condition, to warp(x, f) (1 + g) + d. The displacement f
/// has a value for each pixel, and the gain g and the offset d for each pixel and channel. All
/// start near zero. `shape` gives the images' shape.
Network editor_network(const GanOptions& shape, const EditorOptions& options, int label_features);

/// Turns the editor network's `output` into the edited images. A change r becomes
/// r^3 / (r^2 + t^2), where t is a few grey levels. That keeps large changes, and removes the faint
/// ones that a network makes everywhere. The result is clamped to the range of images.
at::Tensor finish_edit(const at::Tensor& originals, const at::Tensor& output);

/// The conditional_discriminator that trains the editor, and that reads labels from images.
Network editor_discriminator(GanOptions shape, const EditorOptions& options, int label_features);

}  // namespace causalgan
