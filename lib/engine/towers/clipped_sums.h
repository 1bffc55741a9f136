#pragma once

#include "causalgan/core/thread_team.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/privacy/dp_sgd.h"

namespace causalgan {

/// The part of a tower's sums that one phase's real rows may write to in a private stage. The same
/// object adds the noise, so everything that real rows write gets noise.
///
/// One row changes all of these sums together by at most the clipping norm. Each statistic is
/// scaled to take a twentieth of the squared norm, and the gradients get the rest.
class ClippedSums {
 public:
  /// Throws InputError if the phase reads real rows and cannot clip them.
  ClippedSums(const Phase& phase, const Sums& sums);

  /// Returns the part of the clipping norm that the phase's statistics leave for a row's gradients.
  static float gradient_norm(const Phase& phase, const DpSgd& privacy);

  /// Returns a group's summed gradient. The tensor is undefined unless the group is one of the
  /// phase's `clipped_groups`.
  const at::Tensor& gradient(std::size_t group) const { return gradients_[group]; }
  /// Adds `weight` times each row's value, if the scalar is one of the phase's `statistics`.
  void add_statistic(std::size_t scalar, const at::Tensor& values, float weight) const;

  /// Draws the standard normal values that `add_noise` needs for a batch, as doubles on the CPU.
  /// Every rank draws the same values.
  at::Tensor draw_noise(const SecureKey& key, std::int64_t batch, ThreadTeam& team) const;
  /// Adds the noise. Call it once the sums of all towers and ranks have been added up. `weight` is
  /// the weight of the real term's slices.
  void add_noise(const at::Tensor& normal, const DpSgd& privacy, float weight) const;

 private:
  std::vector<at::Tensor> gradients_;
  std::vector<Statistic> statistics_;
  at::Tensor scalars_;
};

}  // namespace causalgan
