#pragma once

#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

/// CausalBEGAN. One phase updates all networks, and then the margins.
///
/// The discriminator is an autoencoder. With L the mean absolute error of its reconstruction, S the
/// label loss, and each a mean over the global batch:
///   discriminator   L(real) - c1 L(fake)
///   labeler         S(real) - c2 S(fake)
///   generator       L(fake) + c3 labeler_weight S(fake)
/// The margins, which are all of `adaptive_state`, start at 0. Each moves by its rate times its
/// balance, and stays between 0 and 1:
///   b1 = ratio1 L(real) - L(fake)
///   b2 = ratio2 S(real) - S(fake)
///   b3 = ratio3 relu(b1) - relu(b2)
/// The convergence measure is L(real) + S(real) + |b1| + |b2| + |b3|.
///
/// The default preset adds three things, without which a short run draws one face with labels that
/// only the labeler can see:
///   - the autoencoder's decoder reads the labels, so that an image which belies them has a large L
///   - the labeler sees images under noise, so that only large features convince it
///   - the generator's loss has -variety_weight min(V, variety_limit), where V is a row's mean
///     absolute difference from a fixed twin with the same labels and other noise
///
/// It also alters some rows' labels, as CausalGan does. Only the generator learns from those rows:
/// the discriminator's L(fake) and the labeler's S(fake) leave them out.
class CausalBegan final : public ImageObjective {
 public:
  /// L(fake), L(real), S(real) and S(fake) come first, as ImageObjective::Scalar. Then these.
  enum BeganScalar : std::size_t { kVariety = kGeneratedLabelLoss + 1, kConvergence, kFirstMargin };

  CausalBegan(const ImageData& data, const GanOptions& options, std::uint64_t seed,
              at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;

  /// The last phase that reads real rows. In a private stage, it gets L(real) and S(real) with
  /// noise.
  std::size_t adapting_phase() const { return std::max(options.discriminator_updates - 1, 0); }
};

ImageRecipe causal_began_recipe();
ImageRecipe paper_began_recipe();

}  // namespace causalgan
