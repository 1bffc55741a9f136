#pragma once

#include "run/use/trained_run.h"

namespace causalgan {

/// report.html. It reads the run's folder and never its data, so it is as private as the run.
std::string report_page(const TrainedRun& run);

}  // namespace causalgan
