#pragma once

#include "causalgan/image/gan/inputs.h"
#include "causalgan/image/gan/modulated/augmentation.h"

namespace causalgan {

/// The labels of `values`, [rows, nodes], as the networks read them: [rows, features]. A missing
/// label gives zeros, and so does a node that does not condition the image.
at::Tensor label_features(const Schema& schema, std::span<const float> values);

/// The augmentations that hide no label. A change is left out if the labels explain much of what it
/// changes in real images, as a label for a digit's intensity explains its brightness.
Augmentations safe_augmentations(const Labels& labels, const PackedImages& images);

}  // namespace causalgan
