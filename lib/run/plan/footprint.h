#pragma once

#include "causalgan/run/plan/plan.h"

namespace causalgan {

/// What a run will take in one process, in bytes. The pack's size is exact, and the rest rough.
struct Footprint {
  std::uint64_t cache = 0;   ///< the pack on disk. It is mapped, so it need not fit in memory
  std::uint64_t run = 0;     ///< the run folder
  std::uint64_t memory = 0;  ///< host and devices together
};

Footprint estimate_footprint(const RunPlan& plan);

}  // namespace causalgan
