#pragma once

#include <exception>
#include <span>

#include "causalgan/engine/towers/objective.h"

// Each `require_` function throws RunError if a value is not finite, and names the step and the
// loss or parameter group.
namespace causalgan {

bool all_finite(std::span<const float> values);

void require_finite_losses(const Objective& objective, std::span<const float> scalars,
                           std::int64_t step);
void require_finite_gradients(const Objective& objective, const Phase& phase, const Sums& sums,
                              std::int64_t step);
void require_finite_weights(const Objective& objective, std::int64_t step);

/// The first line of an error's message, without LibTorch's stack trace.
std::string brief_message(const std::exception& error);

/// Whether the error is a failed allocation, on the host or on a device.
bool is_out_of_memory(const std::exception& error);

/// Rethrows the current exception, so call it only in a `catch`. An out-of-memory error is replaced
/// by a RunError that suggests more microbatches.
[[noreturn]] void rethrow_with_remedy(int microbatches);

}  // namespace causalgan
