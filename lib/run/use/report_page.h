#pragma once

#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// Returns the content of report.html. It reads the run's folder and never the data, so the page is
/// as private as the run.
std::string report_page(const TrainedRun& run);

}  // namespace causalgan
