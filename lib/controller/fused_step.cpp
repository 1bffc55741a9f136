#include <algorithm>
#include <numeric>

#include "controller/objective.h"
#include "controller/tile_controller.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

class FusedReplica final : public Replica {
  using enum ControllerObjective::Group;
  using enum ControllerObjective::Scalar;

 public:
  FusedReplica(const ControllerObjective& objective, const ReplicaState& state)
      : objective_(objective),
        critic_weights_(state.weights[kCritic].data_ptr<float>()),
        baseline_(state.steering.data_ptr<float>()),
        controller_(objective.model, state.weights[kMechanisms].data_ptr<float>()),
        critic_(objective.critic.mlp),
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
    auto* critic_sums = sums.gradients[kCritic].data_ptr<float>();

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
    const float fake_scores =
        add_critic_scores(controller_.features(), tile.weight, rows, critic_sums);
    const float real_scores = add_critic_scores(real_, -tile.weight, rows, critic_sums);
    scalars[kCriticLoss] += tile.weight * (fake_scores - real_scores);
    scalars[kPenalty] += tile.weight * add_penalty(tile, controller_.features(), critic_sums);
  }

  void add_generated_tile(const Slice& tile, Sums& sums) {
    const auto rows = static_cast<int>(tile.count);
    controller_.generate(rows, [&](int r) { return tile.random(Purpose::generated_labels, r); });
    floats_of(sums.scalars)[kFakeScore] += tile.weight * run_critic(controller_.features(), rows);
    const float* scores = critic_.output()[0];
    for (int r = 0; r < rows; ++r) row_weights_[r] = -tile.weight * (scores[r] - *baseline_);
    controller_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
  }

  /// Returns the sum of the rows' scores.
  float run_critic(const Lines& features, int rows) {
    critic_.input() = features;
    critic_.forward(critic_weights_, rows);
    return std::reduce(critic_.output()[0], critic_.output()[0] + rows);
  }

  /// Adds the gradient of `weight` times that sum, and returns the sum.
  float add_critic_scores(const Lines& features, float weight, int rows, float* critic_sums) {
    const float scores = run_critic(features, rows);
    std::fill_n(critic_.output_gradient()[0], rows, weight);
    critic_.add_gradient(critic_weights_, critic_sums, rows);
    return scores;
  }

  /// Adds the penalty's gradient, and returns the sum of |grad C|^2 over the rows.
  float add_penalty(const Slice& tile, const Lines& fake, float* critic_sums) {
    const auto rows = static_cast<int>(tile.count);
    std::array<float, kTile> mix;
    for (int r = 0; r < rows; ++r) mix[r] = tile.random(Purpose::interpolation, r).uniform();
    for (int f = 0; f < fake.count(); ++f) {
      float* between = critic_.input()[f];
      for (int r = 0; r < rows; ++r) between[r] = fake[f][r] + mix[r] * (real_[f][r] - fake[f][r]);
    }
    critic_.forward(critic_weights_, rows);
    std::fill_n(critic_.output_gradient()[0], rows, 1.0F);
    critic_.differentiate(critic_weights_, rows);

    const float scale = 2 * tile.weight * static_cast<float>(objective_.options.penalty_weight);
    std::array<float, kTile> squares{};
    for (int f = 0; f < fake.count(); ++f) {
      const float* slope = critic_.input_gradient()[f];
      float* tangent = critic_.input()[f];
      for (int r = 0; r < rows; ++r) {
        squares[r] += slope[r] * slope[r];
        tangent[r] = scale * slope[r];
      }
    }
    critic_.add_penalty_gradient(critic_weights_, critic_sums, rows);
    return std::reduce(squares.begin(), squares.end());
  }

  const ControllerObjective& objective_;
  const float* critic_weights_;
  float* baseline_;
  TileController controller_;
  TileMlp critic_;
  Lines real_;
  std::array<float, kTile> row_weights_{};
};

}  // namespace

std::unique_ptr<Replica> make_fused_replica(const ControllerObjective& objective,
                                            const ReplicaState& state) {
  return std::make_unique<FusedReplica>(objective, state);
}

}  // namespace causalgan
