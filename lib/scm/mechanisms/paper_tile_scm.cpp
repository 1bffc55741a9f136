#include "causalgan/scm/mechanisms/paper_tile_scm.h"
#include <algorithm>

namespace causalgan {

PaperTileScm::PaperTileScm(const ScmModel& model, const float* weights)
    : model_(&model),
      weights_(weights),
      noise_(model.noise_size()),
      outputs_(model.nodes()),
      by_output_(model.nodes()),
      mechanisms_(model.mechanisms.begin(), model.mechanisms.end()) {}

void PaperTileScm::run_mechanisms(int rows, Interventions interventions) {
  const int noise = model_->wgan_noise;
  for (int n = 0; n < model_->nodes(); ++n) {
    if (const auto set = interventions.empty() ? std::nullopt : interventions[n]) {
      std::fill_n(outputs_[n], rows, *set);
      continue;
    }
    TileMlp& mlp = mechanisms_[n];
    int line = 0;
    for (; line < noise; ++line) std::copy_n(noise_[n * noise + line], rows, mlp.input()[line]);
    for (const int parent : model_->schema[n].parents)
      std::copy_n(outputs_[parent], rows, mlp.input()[line++]);
    mlp.forward(weights_, rows);
    tile_sigmoid(mlp.output()[0], outputs_[n], rows);
  }
}

void PaperTileScm::add_gradient(const Lines& by_output, float* sums, int rows) {
  constexpr float kNegligible = 1e-12F;  // smaller slopes would lead to slow subnormal numbers
  by_output_ = by_output;
  for (int n = model_->nodes(); n-- > 0;) {
    TileMlp& mlp = mechanisms_[n];
    for (int r = 0; r < rows; ++r) {
      const float slope = outputs_[n][r] * (1 - outputs_[n][r]);
      mlp.output_gradient()[0][r] = slope < kNegligible ? 0 : slope * by_output_[n][r];
    }
    mlp.differentiate(weights_, rows);
    mlp.add_gradient(sums, rows);
    for (int line = model_->wgan_noise; const int parent : model_->schema[n].parents) {
      const float* from_child = mlp.input_gradient()[line++];
      for (int r = 0; r < rows; ++r) by_output_[parent][r] += from_child[r];
    }
  }
}

}  // namespace causalgan
