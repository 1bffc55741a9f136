#pragma once

#include "causalgan/privacy/ledger.h"
#include "causalgan/run/options/run_options.h"

// The user's cache folder remembers what each private run planned to spend on its data, which is
// known by its path. Runs without a guarantee and those on the demo are left out.
namespace causalgan {

void remember_spending(const RunOptions& options, const Ledger& planned);

/// Warns of what this run and the user's other runs on the same data cost together.
void warn_of_other_runs(const RunOptions& options, const Ledger& planned);

}  // namespace causalgan
