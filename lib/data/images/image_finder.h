#pragma once

#include "causalgan/core/files.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Finds the file of each of the `names`, and returns its path from `root`, or an empty text if it
/// has none.
///
/// It looks in `root` and in the usual folders such as images/ first. It then searches all folders
/// under `root` for a path that ends in the name, or that the name ends in. In that search, case
/// does not count and the extension may be left out. It throws InputError if a name could be two
/// different images, or two names one image.
std::vector<std::string> locate_images(const Table& table, const std::vector<std::string>& names,
                                       const fs::path& root);

/// Returns the column whose cells name images under `root` although they have no extension, or an
/// empty text. The columns of `nodes` are not considered. Throws InputError if several could.
std::string find_file_column(const Table& table, const fs::path& root,
                             std::span<const std::string> nodes);

}  // namespace causalgan
