#pragma once

#include <array>

#include "causalgan/core/files.h"
#include "causalgan/data/tables/schema.h"
#include "causalgan/image/figures/grid.h"

namespace causalgan {

/// The names of the columns that hold each node's value before the action.
std::vector<std::string> factual_column_names(const Schema& schema);

/// A folder of individuals' images before and after an action, with metadata.csv and sheet.png.
class PairFolder {
 public:
  /// Throws InputError unless the folder is new or empty. `header` holds the table's columns after
  /// `file_name`, as CSV without a line end. `action` is the caption of the counterfactuals.
  PairFolder(fs::path folder, const std::string& header, std::string action);

  /// Writes the next individual's images. `fields` are its cells, like the `header`. A generated
  /// individual has no `reconstruction`.
  void add(const Image& original, const Image* reconstruction, const Image& counterfactual,
           const std::string& fields);

  /// Writes the sheet, and last the table, so that an unfinished folder has none.
  void commit();

 private:
  fs::path folder_;
  std::string table_;
  std::string action_;
  std::array<std::vector<Image>, 4> sheet_;
  std::int64_t rows_ = 0;
};

}  // namespace causalgan
