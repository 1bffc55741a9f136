#pragma once

#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

/// The objective of the model that the options name. What `data` refers to must outlive it.
std::unique_ptr<ImageObjective> make_image_objective(const ImageData& data,
                                                     const GanOptions& options, std::uint64_t seed,
                                                     at::Device device);

/// How many batches of real rows a step of that model reads, on average.
double batches_per_step(const GanOptions& options);

}  // namespace causalgan
