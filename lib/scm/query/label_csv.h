#pragma once

#include <span>
#include <string>
#include <vector>

#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Formats sampled values as CSV. Binary values are written as 0 or 1, levels as the data spells
/// them, and continuous values in the data's units.
class LabelCsv {
 public:
  LabelCsv(const Schema& schema, const Query& query);

  std::string header() const;

  std::string field(std::size_t node, float value) const;

  /// Appends a line to `text` for each row of `values`, [rows, nodes].
  void append_rows(std::span<const float> values, std::string& text) const;

 private:
  Schema schema_;  // as it is after the query's changes
  // For each node, the CSV field of each level. A continuous node has one field if the query fixes
  // its value, and otherwise none.
  std::vector<std::vector<std::string>> fields_;
};

}  // namespace causalgan
