#pragma once

#include "causalgan/run/use/trained_run.h"

namespace causalgan::app {

/// Opens a run, or returns the one that an earlier call opened if none of its files has changed
/// since. That saves `serve` from reading it for each request. The result is valid until the next
/// call.
const TrainedRun& opened_run(const RunChoice& choice, bool with_images);

}  // namespace causalgan::app
