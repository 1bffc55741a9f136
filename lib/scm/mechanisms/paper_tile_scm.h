#pragma once

#include "causalgan/scm/mechanisms/tile_scm.h"

namespace causalgan {

/// The paper WGAN's passes over one tile of rows. Nothing is allocated after construction.
class PaperTileScm {
 public:
  /// `model` and `weights` must outlive this.
  PaperTileScm(const ScmModel& model, const float* weights);

  /// Generates `rows` rows, as TileScm::generate does.
  template <typename Function>
  void generate(int rows, const Function& random, Interventions interventions = {}) {
    for (int r = 0; r < rows; ++r) model_->draw_noise(random(r), noise_[0] + r, kTile);
    run_mechanisms(rows, interventions);
  }

  /// After `generate`: adds the weights' gradient to `sums`, given that of the outputs.
  void add_gradient(const Lines& by_output, float* sums, int rows);

  /// A line for each node, from 0 to 1.
  const Lines& outputs() const { return outputs_; }
  float value(int node, int row) const { return outputs_[node][row]; }

 private:
  void run_mechanisms(int rows, Interventions interventions);

  const ScmModel* model_;
  const float* weights_;
  Lines noise_;
  Lines outputs_;
  Lines by_output_;  // each output's gradient, including the part that comes through its children
  std::vector<TileMlp> mechanisms_;
};

}  // namespace causalgan
