#include <numeric>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/tile_critic.h"
#include "causalgan/scm/mechanisms/tile_scm.h"

namespace causalgan {
namespace {

class FusedReplica final : public Replica {
  using enum ControllerObjective::Group;
  using enum ControllerObjective::Scalar;

 public:
  FusedReplica(const ControllerObjective& objective, const ReplicaState& state)
      : objective_(objective),

        baseline_(state.steering.data_ptr<float>()),
        controller_(objective.model, state.weights[kMechanisms].data_ptr<float>()),
        critic_(objective, state.weights[kCritic].data_ptr<float>()),
        held_(objective.model.features()) {
    critic_.show_terms(clipper_);
    for (int n = 0; n < objective.model.nodes() && objective.uses_likelihood(); ++n) {
      if (objective.is_counted[n]) continue;
      const Mlp& layers = objective.model.mechanisms[n];
      for (std::size_t l = 0; l < layers.size(); ++l)
        clipper_.watch(kMechanisms, layers[l], {controller_.mechanism(n).term(l)});
    }
  }

  void add_real_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile)
      add_real_tile(slice.cut(at, kTile), sums);
  }

  void add_clipped_term(const Slice& slice, const TermInputs& /*inputs*/,
                        const ClippedSums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile)
      add_clipped_tile(slice.cut(at, kTile), sums);
  }

  void add_generated_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile) {
      add_generated_tile(slice.cut(at, kTile), sums);
    }
  }

  void steer(std::size_t /*phase*/, const at::Tensor& scalars) override {
    *baseline_ = floats_of(scalars)[kFakeScore];
  }

 private:
  void add_real_tile(const Slice& tile, Sums& sums) {
    const auto rows = static_cast<int>(tile.count);
    const std::span<float> scalars = floats_of(sums.scalars);

    controller_.load(objective_.labels, tile.rows);
    held_ = controller_.features();
    if (objective_.uses_likelihood()) {
      row_weights_.fill(-tile.weight * static_cast<float>(objective_.options.likelihood_weight));
      controller_.condition_on_parents();
      scalars[kLikelihoodLoss] -=
          tile.weight *
          controller_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
    }

    controller_.generate(rows, [&](int r) { return tile.random(Purpose::paired_labels, r); });
    critic_.add_term(tile, held_, controller_.features(), sums);
  }

  // The fakes are generated first, because generating uses the buffers in which the likelihood
  // leaves its terms for the clipper.
  void add_clipped_tile(const Slice& tile, const ClippedSums& sums) {
    controller_.generate(static_cast<int>(tile.count),
                         [&](int r) { return tile.random(Purpose::paired_labels, r); });
    held_ = controller_.features();
    controller_.load(objective_.labels, tile.rows);
    if (objective_.uses_likelihood()) {
      row_weights_.fill(-static_cast<float>(objective_.options.likelihood_weight));
      controller_.leave_score(row_weights_.data());
    }
    critic_.leave_terms(tile, controller_.features(), held_);
    clipper_.add_clipped(tile, sums);
  }

  void add_generated_tile(const Slice& tile, Sums& sums) {
    const auto rows = static_cast<int>(tile.count);
    controller_.generate(rows, [&](int r) { return tile.random(Purpose::generated_labels, r); });
    const float* scores = critic_.score(controller_.features(), rows);
    floats_of(sums.scalars)[kFakeScore] += tile.weight * std::reduce(scores, scores + rows);
    for (int r = 0; r < rows; ++r) row_weights_[r] = -tile.weight * (scores[r] - *baseline_);
    controller_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
  }

  const ControllerObjective& objective_;

  float* baseline_;
  TileController controller_;
  TileCritic critic_;
  TileClipper clipper_;
  // The features of the real rows or of their fakes, kept while the controller works on the others.
  Lines held_;
  std::array<float, kTile> row_weights_{};
};

}  // namespace

std::unique_ptr<Replica> make_fused_replica(const ControllerObjective& objective,
                                            const ReplicaState& state) {
  return std::make_unique<FusedReplica>(objective, state);
}

}  // namespace causalgan
