#include "causalgan/scm/query/label_csv.h"

#include <algorithm>

#include "causalgan/core/text.h"
#include "causalgan/scm/query/changes.h"

namespace causalgan {

LabelCsv::LabelCsv(const Schema& schema, const Query& query)
    : schema_(schema_after(schema, query)), fields_(schema.size()) {
  for (std::size_t n = 0; n < schema.size(); ++n) {
    std::ranges::transform(schema[n].levels, std::back_inserter(fields_[n]), csv_field);
  }
  // A continuous value that the query fixes is written as the user asked for it, neither rounded to
  // a float nor clamped to the node's range.
  for (const auto* list : {&query.interventions, &query.evidence}) {
    for (const Assignment& known : *list) {
      if (!schema[known.node].is_discrete() && known.relation == Relation::equal)
        fields_[known.node] = {known.spelling};
    }
  }
}

std::string LabelCsv::header() const {
  std::string text;
  for (const Variable& node : schema_) text += csv_field(node.name) + ',';
  text.back() = '\n';
  return text;
}

std::string LabelCsv::field(std::size_t node, float value) const {
  if (fields_[node].empty()) return schema_[node].format(value);
  return fields_[node][schema_[node].is_discrete() ? static_cast<std::size_t>(value) : 0];
}

void LabelCsv::append_rows(std::span<const float> values, std::string& text) const {
  for (; !values.empty(); values = values.subspan(schema_.size())) {
    for (std::size_t n = 0; n < schema_.size(); ++n) {
      text += field(n, values[n]);
      text += ',';
    }
    text.back() = '\n';
  }
}

}  // namespace causalgan
