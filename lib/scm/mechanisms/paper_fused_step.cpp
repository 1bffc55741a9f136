#include "causalgan/scm/mechanisms/paper_tile_scm.h"
#include "causalgan/scm/mechanisms/tile_critic.h"

namespace causalgan {
namespace {

class PaperFusedReplica final : public Replica {
  using enum ScmObjective::Group;

 public:
  PaperFusedReplica(const ScmObjective& objective, const ReplicaState& state)
      : labels_(objective.labels),
        scm_(objective.model, state.weights[kMechanisms].data_ptr<float>()),
        critic_(objective, state.weights[kCritic].data_ptr<float>()),
        real_(objective.model.nodes()) {
    critic_.show_terms(clipper_);
  }

  void add_real_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile) {
      critic_.add_term(load_pairs(slice.cut(at, kTile)), real_, scm_.outputs(), sums);
    }
  }

  void add_clipped_term(const Slice& slice, const TermInputs& /*inputs*/,
                        const ClippedSums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile) {
      const Slice tile = load_pairs(slice.cut(at, kTile));
      critic_.leave_terms(tile, real_, scm_.outputs());
      clipper_.add_clipped(tile, sums);
    }
  }

  void add_generated_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
    for (std::int64_t at = 0; at < slice.count; at += kTile) {
      const int rows = generate(slice.cut(at, kTile), Purpose::generated_labels);
      critic_.score(scm_.outputs(), rows);
      scm_.add_gradient(critic_.differentiate(-slice.weight, rows),
                        sums.gradients[kMechanisms].data_ptr<float>(), rows);
    }
  }

 private:
  /// Takes in the tile's real rows, generates their fakes, and returns the tile.
  Slice load_pairs(const Slice& tile) {
    for (int r = 0; r < tile.count; ++r) {
      const std::span<const float> row = labels_.row(tile.rows[r]);
      for (int n = 0; n < real_.count(); ++n) real_[n][r] = row[n];
    }
    generate(tile, Purpose::paired_labels);
    return tile;
  }

  /// Returns how many rows the tile has.
  int generate(const Slice& tile, Purpose purpose) {
    const auto rows = static_cast<int>(tile.count);
    scm_.generate(rows, [&](int r) { return tile.random(purpose, r); });
    return rows;
  }

  const Labels& labels_;
  PaperTileScm scm_;
  TileCritic critic_;
  TileClipper clipper_;
  Lines real_;
};

}  // namespace

std::unique_ptr<Replica> make_paper_fused_replica(const ScmObjective& objective,
                                                  const ReplicaState& state) {
  return std::make_unique<PaperFusedReplica>(objective, state);
}

}  // namespace causalgan
