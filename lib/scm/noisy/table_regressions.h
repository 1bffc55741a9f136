#pragma once

#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/noisy/noisy_tables.h"

namespace causalgan {

/// Turns the `noisy` tables, which were released with `noise`, into mechanisms with a coefficient
/// for each cell. A node that is not counted gets an empty regression.
///
/// Each replicate draws counts that could have given those tables, and then probabilities that
/// could have given the counts. So intervals cover both the noise and the chance of which rows are
/// in the data. That reads no row, and costs no privacy.
Regressions regressions_of_tables(const TablePlan& plan, const Schema& schema,
                                  const CountTables& noisy, double noise, int replicates,
                                  std::uint64_t seed);

}  // namespace causalgan
