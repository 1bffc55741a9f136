#pragma once

#include <optional>
#include <span>
#include <vector>

#include "causalgan/scm/mechanisms/model.h"
#include "causalgan/scm/mechanisms/spline.h"
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {

/// For each node, the value that an intervention sets it to, if any. An empty span sets no node.
using Interventions = std::span<const std::optional<float>>;

/// Draws a tile of rows from the networks that runs of formats 1 and 2 have as mechanisms.
class TileScm {
 public:
  /// `model` and `weights` must outlive this.
  TileScm(const ScmModel& model, const float* weights);

  /// Generates `rows` rows, parents first. Row r takes its noise from `random(r)`.
  template <typename Function>
  void generate(int rows, const Function& random, Interventions interventions = {}) {
    rows_ = rows;
    for (int r = 0; r < rows; ++r) model_->draw_noise(random(r), noise_[0] + r, kTile);
    run_mechanisms(interventions);
  }

  float value(int node, int row) const { return values_[node][row]; }

 private:
  void run_mechanisms(Interventions interventions);
  /// Turns a network's output and the node's lines of noise into a line of values.
  void draw(const Variable& node, const Lines& head, float* noise, float* values);
  void draw_level(const Lines& logits, float* noise, float* values);

  const ScmModel* model_;
  const float* weights_;
  int rows_ = 0;
  Lines noise_;
  Lines values_;
  Lines scratch_{Spline::kKnots};
  std::vector<TileMlp> mechanisms_;
};

}  // namespace causalgan
