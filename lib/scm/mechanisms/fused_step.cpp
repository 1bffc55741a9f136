#include <numeric>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/scm/mechanisms/tile_critic.h"
#include "causalgan/scm/mechanisms/tile_scm.h"

namespace causalgan {
namespace {

class FusedReplica final : public Replica {
  using enum ScmObjective::Group;
  using enum ScmObjective::Scalar;

 public:
  FusedReplica(const ScmObjective& objective, const ReplicaState& state)
      : objective_(objective),

        baseline_(state.adaptive_state.data_ptr<float>()),
        scm_(objective.model, state.weights[kMechanisms].data_ptr<float>()),
        critic_(objective, state.weights[kCritic].data_ptr<float>()),
        held_(objective.model.features()) {
    critic_.show_terms(clipper_);
    for (int n = 0; n < objective.model.nodes() && objective.uses_likelihood(); ++n) {
      if (objective.is_counted[n]) continue;
      const Mlp& layers = objective.model.mechanisms[n];
      for (std::size_t l = 0; l < layers.size(); ++l)
        clipper_.watch(kMechanisms, layers[l], {scm_.mechanism(n).term(l)});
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

  void adapt(std::size_t /*phase*/, const at::Tensor& scalars) override {
    *baseline_ = floats_of(scalars)[kFakeScore];
  }

 private:
  void add_real_tile(const Slice& tile, Sums& sums) {
    const auto rows = static_cast<int>(tile.count);
    const std::span<float> scalars = floats_of(sums.scalars);

    scm_.load(objective_.labels, tile.rows);
    held_ = scm_.features();
    if (objective_.uses_likelihood()) {
      row_weights_.fill(-tile.weight * static_cast<float>(objective_.options.likelihood_weight));
      scm_.condition_on_parents();
      scalars[kLikelihoodLoss] -=
          tile.weight *
          scm_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
    }

    scm_.generate(rows, [&](int r) { return tile.random(Purpose::paired_labels, r); });
    critic_.add_term(tile, held_, scm_.features(), sums);
  }

  // The fakes are generated first, because generating uses the buffers in which the likelihood
  // leaves its terms for the clipper.
  void add_clipped_tile(const Slice& tile, const ClippedSums& sums) {
    scm_.generate(static_cast<int>(tile.count),
                  [&](int r) { return tile.random(Purpose::paired_labels, r); });
    held_ = scm_.features();
    scm_.load(objective_.labels, tile.rows);
    if (objective_.uses_likelihood()) {
      row_weights_.fill(-static_cast<float>(objective_.options.likelihood_weight));
      scm_.leave_score(row_weights_.data());
    }
    critic_.leave_terms(tile, scm_.features(), held_);
    clipper_.add_clipped(tile, sums);
  }

  void add_generated_tile(const Slice& tile, Sums& sums) {
    const auto rows = static_cast<int>(tile.count);
    scm_.generate(rows, [&](int r) { return tile.random(Purpose::generated_labels, r); });
    const float* scores = critic_.score(scm_.features(), rows);
    floats_of(sums.scalars)[kFakeScore] += tile.weight * std::reduce(scores, scores + rows);
    for (int r = 0; r < rows; ++r) row_weights_[r] = -tile.weight * (scores[r] - *baseline_);
    scm_.add_score(row_weights_.data(), sums.gradients[kMechanisms].data_ptr<float>());
  }

  const ScmObjective& objective_;

  float* baseline_;
  TileScm scm_;
  TileCritic critic_;
  TileClipper clipper_;
  // The features of the real rows or of their fakes, kept while the SCM works on the others.
  Lines held_;
  std::array<float, kTile> row_weights_{};
};

}  // namespace

std::unique_ptr<Replica> make_fused_replica(const ScmObjective& objective,
                                            const ReplicaState& state) {
  return std::make_unique<FusedReplica>(objective, state);
}

}  // namespace causalgan
