#pragma once

#include "causalgan/scm/query/estimate.h"
#include "causalgan/scm/regression/observed_rows.h"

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

  /// Chooses and fits the mechanisms again on halves of the rows that the SCM was fitted to. The
  /// intervals then also cover the choice of terms, which matters far more to one row than to a
  /// mean.
  void refit_on_halves(const ObservedRows& data);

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
  std::vector<Scm> halves_;
  double share_in_halves_ = 1;  // It is the share of the rows that two halves have together.
};

}  // namespace causalgan
