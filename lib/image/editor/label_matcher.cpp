#include "causalgan/image/editor/label_matcher.h"

namespace causalgan {

LabelMatcher::LabelMatcher(const Labels& labels)
    : labels_(labels), shown_(shown_nodes(labels.schema)), rows_(labels.schema.size()) {
  for (const int n : shown_) {
    const Variable& node = labels.schema[n];
    rows_[n].resize(node.is_discrete() ? node.levels.size() : 1);
    for (std::int64_t r = 0; r < labels.rows(); ++r) {
      if (const float value = labels.row(r)[n]; !std::isnan(value))
        rows_[n][node.is_discrete() ? static_cast<std::size_t>(value) : 0].push_back(r);
    }
  }
}

// Another level, a missing value, and a distance of one standard deviation each count as 1.
float LabelMatcher::mismatch(std::span<const float> row, std::span<const float> wanted,
                             std::span<const float> other) const {
  constexpr float kWeightOfChanged = 4;
  float sum = 0;
  for (const int n : shown_) {
    if (row[n] == wanted[n] || std::isnan(wanted[n])) continue;
    const float distance =
        labels_.schema[n].is_discrete() || std::isnan(row[n]) ? 1 : row[n] - wanted[n];
    sum += distance * distance * (wanted[n] == other[n] ? 1 : kWeightOfChanged);
  }
  return sum;
}

std::vector<std::int64_t> LabelMatcher::find(std::span<const float> wanted,
                                             std::span<const float> other, std::int64_t candidates,
                                             Random& random) const {
  constexpr float kAsGood = 0.05F;
  // A match must have each changed level, so the rarest of them leaves the fewest rows to look at.
  const std::vector<std::int64_t>* among = nullptr;
  for (const int n : shown_) {
    if (!std::islessgreater(wanted[n], other[n])) continue;
    const auto& own =
        rows_[n][labels_.schema[n].is_discrete() ? static_cast<std::size_t>(wanted[n]) : 0];
    if (among == nullptr || own.size() < among->size()) among = &own;
  }
  if (among == nullptr) return {};
  std::vector<std::pair<float, std::int64_t>> seen(std::min(candidates, std::ssize(*among)));
  // Among many labels, a few will always differ.
  const float most = std::max(0.75F, 0.1F * static_cast<float>(shown_.size()));
  float least = most;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    const std::int64_t row =
        (*among)[seen.size() == among->size() ? i : random.bits() % among->size()];
    seen[i] = {mismatch(labels_.row(row), wanted, other), row};
    least = std::min(least, seen[i].first);
  }
  std::vector<std::int64_t> best;
  for (const auto& [distance, row] : seen) {
    if (distance < std::min(least + kAsGood, most)) best.push_back(row);
  }
  return best;
}

}  // namespace causalgan
