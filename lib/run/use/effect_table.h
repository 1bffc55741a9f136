#pragma once

#include "causalgan/run/use/asking.h"
#include "causalgan/run/use/output.h"

namespace causalgan {

/// Writes the table `question.rows` with each row's effect and its interval, to `question.out` or
/// else to `sink`. Returns the number of rows.
std::int64_t write_effect_table(const TrainedRun& run, const Question& question,
                                const TextSink& sink);

}  // namespace causalgan
