#pragma once

#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

/// CausalGAN (section 5.2 of the paper). One phase updates all networks from one generator pass.
///
/// With S the label loss, x a real image with labels y, and x' = G(noise, y') for labels y' from
/// the SCM:
///   discriminator D   softplus(-D(x)) + softplus(D(x')) + penalty_weight(step) * |grad D(x')|^2
///   labeler L         S(L(x), y)
///   anti-labeler A    S(A(x'), y')
///   generator G       softplus(-D(x')) + labeler_weight * S(L(x'), y') - w(step) * S(A(x'), y')
/// The last term keeps G from drawing one typical image for each label. Its weight w decays.
/// The penalty, R2 of Mescheder et al. 2018, keeps D from outrunning G. It reads no real row.
///
/// `do` asks for label combinations that the data lacks, such as a woman with a mustache. So that
/// G practises them, a share of the y' is *altered*: one node is redrawn uniformly. D's term
/// softplus(D(x')) leaves those rows out, or D would learn to reject just these combinations.
///
/// If the networks are updated in turns, D has no penalty, and its own generated rows are never
/// altered.
class CausalGan final : public ImageObjective {
 public:
  CausalGan(const ImageData& data, const GanOptions& options, std::uint64_t seed, at::Device device)
      : ImageObjective(data, options, seed, device) {}

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  int variant(std::int64_t step) const override { return penalty_weight(step) > 0 ? 1 : 0; }

  /// The penalty is taken at every fourth step only, with four times its weight.
  double penalty_weight(std::int64_t step) const;
};

ImageRecipe causal_gan_recipe();

}  // namespace causalgan
