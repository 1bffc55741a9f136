#include "causalgan/scm/mechanisms/tile_scm.h"

#include <algorithm>

namespace causalgan {

TileScm::TileScm(const ScmModel& model, const float* weights)
    : model_(&model),
      weights_(weights),
      noise_(model.features()),
      values_(model.nodes()),
      features_(model.features()),
      mechanisms_(model.mechanisms.begin(), model.mechanisms.end()) {
  for (int n = 0; n < model.nodes(); ++n) tables_.emplace_back(model, n);
}

void TileScm::encode(int node) {
  const Variable& variable = model_->schema[node];
  const float* values = values_[node];
  float* features = features_[model_->offsets[node]];
  for (int r = 0; r < rows_; ++r) variable.encode(values[r], features + r, kTile);
}

void TileScm::run_mechanism(int node) {
  TileMlp& mlp = mechanisms_[node];
  if (uses_table(node)) return tables_[node].forward(weights_, values_, rows_, mlp.output());
  int line = 0;
  for (const int parent : model_->schema[node].parents) {
    for (int f = model_->offsets[parent]; f < model_->offsets[parent + 1]; ++f) {
      std::copy_n(features_[f], rows_, mlp.input()[line++]);
    }
  }
  mlp.forward(weights_, rows_);
}

void TileScm::run_mechanisms(Interventions interventions) {
  // An intervention may set a value between two levels, for which a table has no entry.
  allows_tables_ = interventions.empty();
  for (int n = 0; n < model_->nodes(); ++n) {
    if (const auto set = interventions.empty() ? std::nullopt : interventions[n]) {
      std::fill_n(values_[n], rows_, *set);
      encode(n);
      continue;
    }
    const Variable& node = model_->schema[n];
    run_mechanism(n);
    heads_.sample(node, mechanisms_[n].output(), noise_[model_->offsets[n]], values_[n], rows_);
    encode(n);
    if (!has_spline(node)) continue;
    for (float& x : std::span(features_[model_->offsets[n]], rows_)) x = node.clamp(x);
  }
}

void TileScm::load(const Labels& labels, std::span<const std::int64_t> rows) {
  rows_ = static_cast<int>(rows.size());
  for (int r = 0; r < rows_; ++r) {
    const std::span<const float> row = labels.row(rows[r]);
    for (int n = 0; n < model_->nodes(); ++n) values_[n][r] = row[n];
  }
  for (int n = 0; n < model_->nodes(); ++n) encode(n);
}

void TileScm::condition_on_parents() {
  allows_tables_ = true;
  for (int n = 0; n < model_->nodes(); ++n) run_mechanism(n);
}

float TileScm::score(int node, const float* row_weights) {
  TileMlp& mlp = mechanisms_[node];
  return heads_.score(model_->schema[node], mlp.output(), values_[node], row_weights,
                      mlp.output_gradient(), rows_);
}

float TileScm::add_score(const float* row_weights, float* sums) {
  float log_probability = 0;
  for (int n = 0; n < model_->nodes(); ++n) {
    log_probability += score(n, row_weights);
    TileMlp& mlp = mechanisms_[n];
    if (uses_table(n)) {
      tables_[n].add_gradient(weights_, mlp.output_gradient(), rows_, sums);
    } else {
      mlp.backward(weights_, rows_);
      mlp.add_gradient(sums, rows_);
    }
  }
  return log_probability;
}

void TileScm::leave_score(const float* row_weights) {
  allows_tables_ = false;
  for (int n = 0; n < model_->nodes(); ++n) {
    run_mechanism(n);
    score(n, row_weights);
    mechanisms_[n].backward(weights_, rows_);
  }
}

}  // namespace causalgan
