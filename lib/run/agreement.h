#pragma once

#include "data/packed_images.h"
#include "run/plan.h"

// Each throws InputError on every rank, naming a difference between two ranks. Paths, threads,
// towers, microbatches and time limits may differ.
namespace causalgan {

/// The options, the graph, the labels and the kind of device.
void require_agreement(const RunPlan& plan);

/// Every pixel.
void require_agreement(const PackedImages& images, const Ranks& ranks);

}  // namespace causalgan
