#pragma once

#include <exception>
#include <span>

#include "towers/objective.h"

// Each `require_` throws RunError, and names the step and what is not finite.
namespace causalgan {

void require_finite_losses(const Objective& objective, std::span<const float> scalars,
                           std::int64_t step);
void require_finite_gradients(const Objective& objective, const Phase& phase, const Sums& sums,
                              std::int64_t step);
void require_finite_weights(const Objective& objective, std::int64_t step);

/// The first line of an error's message, without LibTorch's stack trace.
std::string brief_message(const std::exception& error);

/// Call it in a `catch`. Throws the same again, or for a lack of memory, RunError with the remedy.
[[noreturn]] void rethrow_with_remedy(int microbatches);

}  // namespace causalgan
