#pragma once

#include "causalgan/data/dataset.h"
#include "causalgan/run/store/run_folder.h"

// A run without privacy lists the names of the images that it held out, so that it knows them
// again in a table whose rows have been sorted, added or removed.
namespace causalgan {

/// Writes one name on each line, quoted as a CSV field.
void save_held_out_list(const RunFolder& folder, std::span<const std::string> names);

/// Marks the rows of `dataset` that the run's list names, or returns nothing if there is no list.
/// It warns of names that the table lacks.
std::optional<std::vector<bool>> rows_in_held_out_list(const RunFolder& folder,
                                                       const Dataset& dataset);

/// The secret under which a private run's --holdout picks its rows. It is empty for a run that
/// needs none. Throws InputError if the folder lacks it.
std::string read_holdout_key(const RunFolder& folder, const RunOptions& options);
bool needs_holdout_key(const RunOptions& options);

}  // namespace causalgan
