#pragma once

#include "controller/objective.h"
#include "controller/tile_clipper.h"
#include "controller/tile_mlp.h"

namespace causalgan {

/// The critic's passes over one tile. Features are a line each.
class TileCritic {
 public:
  /// Both must outlive this.
  TileCritic(const ControllerObjective& objective, const float* weights)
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

  /// Makes `clipper` see the terms that `leave_terms` leaves.
  void show_terms(TileClipper& clipper);
  /// The passes of `add_term`, with a weight of 1 and no sums.
  void leave_terms(const Slice& tile, const Lines& real, const Lines& fake);

 private:
  float backward_scores(TileMlp& mlp, const Lines& features, float weight, int rows) const;
  float seed_penalty(const Slice& tile, const Lines& real, const Lines& fake, float weight);

  const ControllerObjective& objective_;
  const float* weights_;
  TileMlp mlp_;
  TileMlp at_real_;  // these two only for clipping, which needs all three passes at once
  TileMlp at_fake_;
};

}  // namespace causalgan
