#pragma once

#include <array>

#include "causalgan/core/files.h"
#include "causalgan/data/images/framing.h"
#include "causalgan/data/tables/schema.h"
#include "causalgan/image/figures/grid.h"

namespace causalgan {

/// The names of the columns that hold each node's value before the action.
std::vector<std::string> factual_column_names(const Schema& schema);

/// Images beside their counterfactuals and the differences.
class PairSheet {
 public:
  /// `action` is the caption of the counterfactuals.
  explicit PairSheet(std::string action);

  /// The pair takes the shape of the first one, and is shrunk if it is large.
  void add(const Image& original, const Image& counterfactual);
  std::span<const Panel> panels() const { return panels_; }

 private:
  std::array<Panel, 3> panels_;
  Framing framing_;
};

/// A folder of individuals' images before and after an action, with metadata.csv and sheet.png.
class PairFolder {
 public:
  /// Throws InputError unless the folder is new or empty. `header` holds the table's columns after
  /// `file_name`, as CSV without a line end. `action` is the caption of the counterfactuals.
  PairFolder(fs::path folder, const std::string& header, std::string action, bool is_real);

  /// Writes the next individual's images. `fields` are its cells, like the `header`.
  void add(const Image& original, const Image& counterfactual, const std::string& fields);

  /// Writes the sheet, and last the table, so that an unfinished folder has none.
  void commit();

 private:
  fs::path folder_;
  std::string table_;
  bool is_real_;
  PairSheet sheet_;
  std::int64_t rows_ = 0;
};

}  // namespace causalgan
