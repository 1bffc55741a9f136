#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/towers/slice.h"

// Random changes to every image that the discriminator sees, real and generated alike, which keep
// it from learning a small dataset by heart (Zhao et al. 2020). Each change is applied with a
// probability below 1. The distribution of changed images then still determines that of the
// originals, so the generator gains nothing by drawing the changes itself (Karras et al. 2020).
namespace causalgan {

/// The columns of a row's settings. A 0 in a column changes nothing.
enum AugmentationColumn : std::uint8_t {
  kBrightness,  ///< It is added to all values.
  kContrast,    ///< The differences from the image's mean grow by this share.
  kSaturation,  ///< The differences from each pixel's grey grow by this share.
  kShiftRight,  ///< In pixels. What moves in from outside is 0.
  kShiftDown,
  kCutLeft,  ///< This and the next three give a rectangle that becomes 0 after the shift.
  kCutTop,
  kCutWidth,
  kCutHeight,
  kAugmentationColumns,
};

/// Which kinds of change are used.
struct Augmentations {
  bool brightness = true;
  bool contrast = true;
  bool saturation = true;
  bool shift = true;
  bool cutout = true;
};

/// Returns [rows, 2, columns] on the CPU: each row's settings, and for each a uniform value that
/// decides whether it is applied.
at::Tensor draw_augmentations(const Slice& slice, Purpose purpose, Extent extent,
                              const Augmentations& kinds);

/// The settings [rows, columns] that `draws` give if each change is applied with `probability`,
/// which is one value or [rows, 1].
at::Tensor augmentation_settings(const at::Tensor& draws, const at::Tensor& probability);

at::Tensor augment(const at::Tensor& images, const at::Tensor& settings);

/// Takes a gradient by the result of `augment` back to the gradient by its images.
at::Tensor augment_backward(const at::Tensor& gradient, const at::Tensor& settings);

}  // namespace causalgan
