#pragma once

#include "causalgan/data/dataset.h"
#include "causalgan/run/store/record.h"

// Which rows a run keeps from training.
namespace causalgan {

/// The share that a new run holds out if neither its flags nor its dataset say. A run with images
/// holds out a few to score them on, unless that would cost it a level or a large group.
std::optional<double> usual_holdout(const RunOptions& options, const Dataset& dataset,
                                    const std::vector<Column>& nodes);

/// Marks those of the dataset's `rows` that the options hold out.
std::vector<bool> rows_held_out(const RunOptions& options, const Dataset& dataset,
                                std::int64_t rows);

/// The names of the held-out images that no training row shares.
std::vector<std::string> names_held_out(const Dataset& dataset, const std::vector<bool>& held);

/// Marks the rows of `dataset` that the run held out. It throws InputError if they are known only
/// by their places, and the table has changed since.
std::vector<bool> rows_held_out_by_run(const RunFolder& folder, const RunRecord& record,
                                       const Dataset& dataset);

}  // namespace causalgan
