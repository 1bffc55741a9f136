#pragma once

#include <variant>

#include "causalgan/engine/backend/cuda/augmentation_body.h"
#include "causalgan/engine/backend/cuda/layer_bodies.h"
#include "causalgan/engine/backend/cuda/loss_bodies.h"
#include "causalgan/engine/backend/cuda/update_bodies.h"

namespace causalgan::kernels {

using AnyBody =
    std::variant<BiasActivation, BiasActivationGradient, Modulation, ModulationGradient,
                 NormActivation, NormInputGradient, NormWeightGradient, AddToSums, AdamStep,
                 AdaStep, Augmentation, LabelLosses, RealLosses, GeneratedLosses>;

/// Runs a body in plain loops, on memory that the CPU can reach.
void run_on_host(const AnyBody& body);

/// Queues a body in a CUDA stream. Only a build with CUDA has this function.
void run_in_cuda_stream(const AnyBody& body, void* stream);

}  // namespace causalgan::kernels
