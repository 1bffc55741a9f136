#include <numeric>

#include "controller/tile_controller.h"
#include "controller/tile_critic.h"
#include "nn/tensors.h"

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
        real_(objective.model.features()) {}

  void add_real_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile)
      add_real_tile(slice.cut(at, kTile), sums);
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
    real_ = controller_.features();
    if (objective_.uses_likelihood()) {
      row_weights_.fill(-tile.weight * static_cast<float>(objective_.options.likelihood_weight));
      controller_.condition_on_parents();
      scalars[kLikelihoodLoss] -=
          tile.weight *
          controller_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
    }

    controller_.generate(rows, [&](int r) { return tile.random(Purpose::paired_labels, r); });
    critic_.add_term(tile, real_, controller_.features(), sums);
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
  Lines real_;
  std::array<float, kTile> row_weights_{};
};

}  // namespace

std::unique_ptr<Replica> make_fused_replica(const ControllerObjective& objective,
                                            const ReplicaState& state) {
  return std::make_unique<FusedReplica>(objective, state);
}

}  // namespace causalgan
