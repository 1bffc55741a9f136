#pragma once

#include "causalgan/scm/mechanisms/noisy_tables.h"
#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// Turns the `noisy` tables, which were released with `noise`, into mechanisms with a coefficient
/// for each cell. The plan must count every node.
///
/// Each replicate draws counts that could have given those tables, and then probabilities that
/// could have given the counts. So intervals cover both the noise and the chance of which rows are
/// in the data. That reads no row, and costs no privacy.
Regressions regressions_of_tables(const TablePlan& plan, const Schema& schema,
                                  const CountTables& noisy, double noise, std::uint64_t seed);

}  // namespace causalgan
