#pragma once

#include "causalgan/scm/query/estimate.h"

namespace causalgan {

struct RowEffect {
  double value = 0;
  std::optional<Range> interval;  ///< It is unset if the SCM has no replicates.
};

/// The expected effect of one action against another, for rows whose values are known wherever the
/// actions do not reach.
class RowEffects {
 public:
  /// `target` is about one node. Without conditions it is that node's mean, or that of the numbers
  /// which its levels spell. `scm` must outlive this. Throws InputError if the mechanisms cannot
  /// give such an effect.
  RowEffects(const Scm& scm, const Query& query, const Query& against, Target target);

  /// The nodes whose values each row needs.
  const std::vector<int>& inputs() const { return inputs_; }

  /// `values` is [rows, nodes].
  std::vector<RowEffect> of(std::span<const float> values, std::uint64_t seed) const;

 private:
  /// The effect on each row, for each of `draws` draws of the mediators, as [rows, draws].
  std::vector<double> differences(const Scm& scm, std::span<const float> values, int draws,
                                  std::uint64_t seed) const;
  std::vector<double> expected(const Scm& scm, const Query& world, std::vector<float> values,
                               int draws, std::uint64_t seed) const;

  const Scm& scm_;
  std::array<Query, 2> worlds_;
  Target target_;
  std::vector<int> drawn_;  // These lie between the actions and the target.
  std::vector<int> inputs_;
};

}  // namespace causalgan
