#pragma once

#include "causalgan/run/store/run_folder.h"
#include "causalgan/scm/regression/observed_rows.h"

namespace causalgan {

/// Saves the labels of an ordinary run's training rows, in a file that only its owner can read.
void save_rows(const RunFolder& folder, const Schema& schema, const RowsView& rows);

/// Returns nothing if the run keeps no rows. If it does but they cannot be used, as when they
/// belong to another user, it also logs a warning.
std::optional<ObservedRows> load_rows(const RunFolder& folder, const Schema& schema);

}  // namespace causalgan
