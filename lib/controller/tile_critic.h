#pragma once

#include "controller/objective.h"
#include "controller/tile_mlp.h"

namespace causalgan {

/// The critic's passes over one tile. Features are a line each.
class TileCritic {
 public:
  /// Both must outlive this.
  TileCritic(const ControllerObjective& objective, const float* weights)
      : objective_(objective), weights_(weights), mlp_(objective.critic.mlp) {}

  /// A line with each row's score.
  const float* score(const Lines& features, int rows);

  /// After `score`: the gradient of `weight` times each score by the row's features.
  const Lines& differentiate(float weight, int rows);

  /// Adds the critic's gradient and scalars for a tile of real rows and their fakes.
  void add_term(const Slice& tile, const Lines& real, const Lines& fake, Sums& sums);

 private:
  float add_scores(const Lines& features, float weight, int rows, float* sums);
  float add_penalty(const Slice& tile, const Lines& real, const Lines& fake, float* sums);

  const ControllerObjective& objective_;
  const float* weights_;
  TileMlp mlp_;
};

}  // namespace causalgan
