#pragma once

#include "bench/speed/workload.h"

namespace causalgan {

/// Writes all that a peer needs to repeat steps 4 and 5 of a fresh workload, and to compare.
///
/// The tensors are STEP/GROUP/BUFFER/PARAMETER and STEP/steering after steps 3, 4 and 5, and
/// STEP/PHASE/real|generated/INDEX for the inputs. The metadata's `model` has the options, as JSON.
void write_trace(Workload& workload, const fs::path& path);

}  // namespace causalgan
