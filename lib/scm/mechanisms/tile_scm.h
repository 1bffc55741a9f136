#pragma once

#include <optional>
#include <span>
#include <vector>

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/model.h"
#include "causalgan/scm/mechanisms/parent_table.h"
#include "causalgan/scm/mechanisms/tile_heads.h"
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {

/// For each node, the value that an intervention sets it to, if any. An empty span sets no node.
using Interventions = std::span<const std::optional<float>>;

/// An SCM's passes over one tile of rows. Training and sampling share it.
/// Nothing is allocated after construction.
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

  /// Takes real rows in place of generated ones.
  void load(const Labels& labels, std::span<const std::int64_t> rows);

  /// Runs each mechanism on the parents that `load` gave it.
  void condition_on_parents();

  /// After `generate` or `condition_on_parents`: adds to `sums` the gradient of the sum of
  /// row_weights[r] * log p(row r). Returns the unweighted sum of log p.
  float add_score(const float* row_weights, float* sums);
  /// After `load`: runs the passes of `add_score`, but adds nothing up. It leaves each row's terms
  /// in each `mechanism`, where a TileClipper reads them.
  void leave_score(const float* row_weights);
  TileMlp& mechanism(int node) { return mechanisms_[node]; }

  /// A line for each feature.
  const Lines& features() const { return features_; }

  /// The value of a node. A continuous one is clamped to its range, unless an intervention set it.
  float value(int node, int row) const {
    return has_spline(model_->schema[node]) ? features_[model_->offsets[node]][row]
                                            : values_[node][row];
  }

 private:
  void run_mechanisms(Interventions interventions);
  void run_mechanism(int node);
  void encode(int node);
  bool uses_table(int node) const { return allows_tables_ && tables_[node].pays_for(rows_); }
  float score(int node, const float* row_weights);

  const ScmModel* model_;
  const float* weights_;
  int rows_ = 0;
  bool allows_tables_ = true;
  Lines noise_;
  Lines values_;  // as the heads gave them, before any clamping
  Lines features_;
  std::vector<TileMlp> mechanisms_;
  std::vector<ParentTable> tables_;
  TileHeads heads_;
};

}  // namespace causalgan
