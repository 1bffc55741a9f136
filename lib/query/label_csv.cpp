#include "query/label_csv.h"

#include <algorithm>

#include "core/text.h"

namespace causalgan {

LabelCsv::LabelCsv(const Schema& schema, const Query& query)
    : schema_(schema), fields_(schema.size()) {
  for (std::size_t n = 0; n < schema.size(); ++n) {
    std::ranges::transform(schema[n].levels, std::back_inserter(fields_[n]), csv_field);
  }
  // As it was asked for: not rounded to a float, nor clamped to the range.
  for (const Assignment& set : query.interventions) {
    if (!schema[set.node].is_discrete()) fields_[set.node] = {set.spelling};
  }
}

std::string LabelCsv::header() const {
  std::string text;
  for (const Variable& node : schema_) text += csv_field(node.name) + ',';
  text.back() = '\n';
  return text;
}

void LabelCsv::append_rows(std::span<const float> values, std::string& text) const {
  for (; !values.empty(); values = values.subspan(schema_.size())) {
    for (std::size_t n = 0; n < schema_.size(); ++n) {
      if (fields_[n].empty()) {
        text += schema_[n].format(values[n]);
      } else {
        text += fields_[n][schema_[n].is_discrete() ? static_cast<std::size_t>(values[n]) : 0];
      }
      text += ',';
    }
    text.back() = '\n';
  }
}

}  // namespace causalgan
