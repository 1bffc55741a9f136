#pragma once

#include "causalgan/core/random.h"
#include "causalgan/data/tables/labels.h"

namespace causalgan {

/// Finds the real images that an edit should resemble: those whose labels are the edit's. Only the
/// nodes that condition the image count.
class LabelMatcher {
 public:
  /// `labels` must outlive this. They may have missing values.
  explicit LabelMatcher(const Labels& labels);

  /// Returns the rows that match `wanted` best, or none if no row comes close. The nodes in which
  /// `wanted` differs from `other`, the labels on the other side of the edit, matter most. If more
  /// than `candidates` rows could match, it looks at that many random ones.
  std::vector<std::int64_t> find(std::span<const float> wanted, std::span<const float> other,
                                 std::int64_t candidates, Random& random) const;

  /// The rows that have each level of a node. A continuous node has one list, of the rows that have
  /// a value.
  const std::vector<std::vector<std::int64_t>>& rows_by_level(int node) const {
    return rows_[node];
  }

  /// The nodes that condition the image.
  const std::vector<int>& shown() const { return shown_; }

 private:
  float mismatch(std::span<const float> row, std::span<const float> wanted,
                 std::span<const float> other) const;

  const Labels& labels_;
  std::vector<int> shown_;
  std::vector<std::vector<std::vector<std::int64_t>>> rows_;
};

}  // namespace causalgan
