#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/image/gan/options.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// Trains a generator to draw what a *teacher* draws from the same noise and labels, by the mean
/// squared difference. It reads no real row.
class StartObjective final : public Objective {
 public:
  /// From the generator's input to images, on the CPU. Several threads may call it at once.
  using Teacher = std::function<at::Tensor(const at::Tensor& input)>;

  /// `scm` must outlive this.
  StartObjective(const Scm& scm, const GanOptions& options, Teacher teacher, std::uint64_t seed,
                 at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  /// The rate rises over the first steps, and falls to zero over the second half.
  double rate_factor(std::int64_t step, std::int64_t steps) const override;

  const Scm& scm;
  const GanOptions options;
  const Teacher teacher;
  const Network generator;
};

/// Takes a gradient by `images` clamped to the range of pixels, and returns that by `images`. It
/// can bring a pixel back into the range, but does not push it further out.
at::Tensor through_clamp(const at::Tensor& images, const at::Tensor& gradient);

}  // namespace causalgan
