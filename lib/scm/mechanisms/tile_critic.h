#pragma once

#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/mechanisms/tile_clipper.h"
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {

/// The critic's passes over one tile. Each feature is one line of the tile.
class TileCritic {
 public:
  /// `objective` and `weights` must outlive this.
  TileCritic(const ScmObjective& objective, const float* weights)
      : objective_(objective),
        weights_(weights),
        mlp_(objective.critic.mlp),
        at_real_(mlp_),
        at_fake_(mlp_) {}

  /// A line with each row's score.
  const float* score(const Lines& features, int rows);

  /// After `score`: the gradient of `weight` times each score by the row's features.
  const Lines& differentiate(float weight, int rows);

  /// Adds the critic's gradient and scalars for a tile of real rows and their fakes.
  void add_term(const Slice& tile, const Lines& real, const Lines& fake, Sums& sums);

  /// Tells `clipper` where `leave_terms` leaves each layer's terms.
  void show_terms(TileClipper& clipper);
  /// Runs the passes of `add_term` with a weight of 1, but adds nothing up. It leaves each row's
  /// terms for the clipper.
  void leave_terms(const Slice& tile, const Lines& real, const Lines& fake);

 private:
  float backward_scores(TileMlp& mlp, const Lines& features, float weight, int rows) const;
  float seed_penalty(const Slice& tile, const Lines& real, const Lines& fake, float weight);

  const ScmObjective& objective_;
  const float* weights_;
  TileMlp mlp_;
  // Only clipping uses these two. It needs the passes at the real rows, at the fakes and for the
  // penalty all at once.
  TileMlp at_real_;
  TileMlp at_fake_;
};

}  // namespace causalgan
