#pragma once

#include "causalgan/image/gan/image_objective.h"

namespace causalgan {

/// CausalGAN as its authors trained it. Its networks couple the rows of a slice.
///
/// The losses are those of CausalGan, with no penalty and no balance of levels, except where a
/// labeler reads generated images. There, with t the logit of the blurred label and p the labeler's
/// probability, S is softplus(t) - t p: a cross-entropy with its arguments swapped, which is linear
/// in p and bounded. `label_loss` can restore the usual one for the labeler, but the anti-labeler
/// always learns, and is always opposed, by the swapped one.
///
/// Each step updates the generator twice, on fresh noise. In steps 1, 4, 7, ... the second update
/// is a joint one of all networks, and only that reads real rows. `adaptive_state` keeps its real
/// losses, for the steps in between to report.
class PaperGan final : public ImageObjective {
 public:
  enum PhaseName : std::size_t { kFirstAlone, kJoint, kSecondAlone };
  static constexpr std::int64_t kStepsPerBatch = 3;

  PaperGan(const ImageData& data, const GanOptions& options, std::uint64_t seed, at::Device device);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  bool runs(std::int64_t step, std::size_t phase) const override;
  std::int64_t real_batch(std::int64_t step, std::size_t /*phase*/) const override {
    return (step - 1) / kStepsPerBatch + 1;
  }
};

ImageRecipe paper_gan_recipe();

}  // namespace causalgan
