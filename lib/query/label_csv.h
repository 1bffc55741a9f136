#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/query.h"

namespace causalgan {

/// Spells sampled values as CSV: binary ones as 0/1, levels as the data spells them, continuous
/// ones in the data's units.
class LabelCsv {
 public:
  /// `schema` must outlive this.
  LabelCsv(const Schema& schema, const Query& query);

  std::string header() const;

  std::string field(std::size_t node, float value) const;

  /// `values` is [rows, nodes].
  void append_rows(std::span<const float> values, std::string& text) const;

 private:
  const Schema& schema_;
  std::vector<std::vector<std::string>>
      fields_;  // each level's; or a set or seen continuous node's one
};

}  // namespace causalgan
