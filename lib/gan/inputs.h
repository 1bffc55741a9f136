#pragma once

#include <ATen/core/Tensor.h>

#include "controller/controller.h"
#include "data/labels.h"
#include "data/packed_images.h"
#include "gan/label_loss.h"
#include "gan/options.h"
#include "towers/slice.h"

namespace causalgan {

/// What the image stage learns from.
struct ImageData {
  const Labels& labels;
  const PackedImages& images;
  const Controller& controller;  ///< gives generated rows their labels
  bool flip = false;             ///< mirror half of the real images
};

/// Everything that a batch feeds the networks, on the CPU. Each tensor has its term's row count.
struct GanInputs {
  at::Tensor real_images;  ///< channels-last, from -1 to 1
  at::Tensor real_targets;
  at::Tensor generator_input;
  at::Tensor generated_targets;
  at::Tensor
      natural;  ///< [rows, 1]: 1 if a generated row has the controller's labels, 0 if altered
};

GanInputs load_inputs(const ImageData& data, const LabelLoss& label_loss, const GanOptions& options,
                      const Batch& batch);

}  // namespace causalgan
