#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"

// The networks of the model that the options name.
namespace causalgan {

/// From [rows, noise_size + label_features], noise first, to images from about -1 to 1.
Network make_generator(const GanOptions& options, int label_features);

/// From images to [rows, outputs]. The labelers are built this way.
Network make_encoder(const GanOptions& options, int width, int outputs);

}  // namespace causalgan
