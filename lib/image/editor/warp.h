#pragma once

#include "causalgan/engine/nn/network.h"

namespace causalgan {

/// Moves the pixels of the current value. `flow` is [rows, 2, height, width], and says for each
/// pixel how far to the right and down its source lies, in halves of the image's sides. Values
/// between pixels are interpolated, and those outside repeat the border. A gradient penalty cannot
/// pass through it.
void add_warp(Network& network, Network::Value flow);

}  // namespace causalgan
