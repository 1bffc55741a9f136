#pragma once

#include "causalgan/data/dataset.h"

// Images that files other than the dataset's table keep from training.
namespace causalgan {

/// Returns the files beside the table that are named for testing, such as test.csv or val_list.txt,
/// and that name some of its images, but not all. A table that is itself one part of a split has
/// none.
std::vector<fs::path> find_test_lists(const Dataset& dataset);

/// Returns for each row whether one of the dataset's `test_lists` names its image.
std::vector<bool> rows_in_test_lists(const Dataset& dataset);

/// Takes out of `paths`, which are those of images without a row, the ones that another table or a
/// list for testing names. Returns the files that named some.
std::vector<std::string> leave_out_claimed(const Dataset& dataset, std::vector<std::string>& paths);

}  // namespace causalgan
