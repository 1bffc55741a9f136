#include "causalgan/engine/towers/faults.h"

#include <cmath>
#include <limits>

#include "causalgan/causalgan.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

[[noreturn]] void diverged(std::int64_t step, const std::string& what) {
  throw RunError("training diverged: at step {}, {} is not finite. Try lower learning rates.", step,
                 what);
}

}  // namespace

bool all_finite(std::span<const float> values) {
  // Values that are not finite are counted without an early exit, so that the loop vectorises.
  int others = 0;
  for (const float value : values)
    others += std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  return others == 0;
}

void require_finite_losses(const Objective& objective, std::span<const float> scalars,
                           std::int64_t step) {
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    const std::string& name = objective.scalar_names[i];
    if (!std::isfinite(scalars[i]) && !name.empty()) diverged(step, "the " + name + " loss");
  }
}

void require_finite_gradients(const Objective& objective, const Phase& phase, const Sums& sums,
                              std::int64_t step) {
  for (const std::size_t g : phase.groups) {
    if (all_finite(floats_of(sums.gradients[g]))) continue;
    diverged(step, fmt::format("the {}'s gradient", objective.groups[g].name));
  }
}

void require_finite_weights(const Objective& objective, std::int64_t step) {
  for (const ParameterGroup& group : objective.groups) {
    if (!group.weights.isfinite().all().item<bool>())
      diverged(step, "a weight of the " + group.name);
  }
}

std::string brief_message(const std::exception& error) {
  const std::string_view text = error.what();
  return std::string(text.substr(0, text.find('\n')));
}

bool is_out_of_memory(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return true;
  // LibTorch has an exception type only for the GPU allocator's failure, so the message is searched
  // instead.
  const std::string message = brief_message(error);
  return std::ranges::any_of(
      std::array{"out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED"},
      [&](const char* words) { return message.find(words) != std::string::npos; });
}

void rethrow_with_remedy(int microbatches) {
  try {
    throw;
  } catch (const std::exception& error) {
    if (!is_out_of_memory(error)) throw;
    throw RunError(
        "out of memory. Try --microbatches {}, which trains the same model with fewer rows in "
        "memory at a time.\n  {}",
        2 * microbatches, brief_message(error));
  }
}

}  // namespace causalgan
