#pragma once

#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// The SCM of an ordinary run without what fewer than 10 rows determine: outliers, the ends of
/// ranges, rare levels with their names, and features that mark a few rows. In a table of fewer
/// than 200 rows, a twentieth of the rows is enough. It warns where answers will differ from the
/// run's.
Scm without_rare_facts(const TrainedRun& run);

}  // namespace causalgan
