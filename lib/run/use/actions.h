#pragma once

#include "causalgan/data/tables/table.h"
#include "causalgan/scm/query/query.h"
#include "causalgan/scm/query/scenario_flags.h"

namespace causalgan {

/// The values of `--do` for observed individuals. NAME=@COLUMN takes each individual's value from a
/// column of their table, where a missing value leaves the node alone.
class Actions {
 public:
  /// `schema` must outlive this. `table` is null for generated individuals, who have no columns.
  /// Throws InputError for an unknown column, or for a cell that is no value of its node, and as
  /// require_identified does.
  Actions(const Schema& schema, std::span<const std::string> texts, const Table* table,
          const ScenarioFlags& flags = {});

  /// The interventions and the changes that are the same for everyone.
  const Query& shared() const { return shared_; }
  /// All interventions on the individual in this row of the table.
  std::vector<Assignment> of_row(std::int64_t row) const;
  /// An intervention on each node that is set for anyone. Only the nodes have a meaning.
  Query on_any_row() const;
  /// For a caption. It is marked if hidden causes leave the counterfactuals open.
  std::string describe() const;
  /// What require_identified has said about the counterfactuals.
  const std::string& mark() const { return mark_; }

 private:
  struct ByRow {
    int node;
    Column column;
    std::vector<std::optional<Assignment>> of_spellings = {};
  };

  void add_column(int node, Column column, const std::string& source);

  const Schema& schema_;
  Query shared_;
  std::string mark_;
  std::vector<ByRow> by_row_;
};

/// Logs a warning if a continuous node's `values` lie outside what the model saw of it. NaN is
/// ignored. `place` says where they come from.
void warn_of_values_outside(const Variable& node, std::span<const float> values,
                            const std::string& place);

}  // namespace causalgan
