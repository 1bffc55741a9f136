#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/run/use/actions.h"
#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// Observed individuals: rows of a table, each with its labels before and after an action.
class Individuals {
 public:
  /// Reads the nodes' columns, and keeps the others to carry them along. If the individuals have
  /// images, a missing value or an absent column gives NaN; otherwise it throws InputError. `run`
  /// must outlive this.
  Individuals(const TrainedRun& run, const Table& table, std::span<const std::string> interventions,
              std::span<const std::string> evidence, bool has_images, const ScenarioFlags& flags);

  const Actions& actions() const { return actions_; }
  /// The labels of all of the table's rows.
  const Labels& table_labels() const { return labels_; }

  /// Whether these labels agree with `--given`, as far as they are known.
  bool may_match(std::span<const float> labels) const;
  /// Takes the individual of this row of the table. `labels` are its own, with any gaps filled.
  void take(std::int64_t row, std::span<const float> labels);
  /// Computes the counterfactual labels of all who were taken, and logs the warnings about them.
  /// Throws InputError if nobody was.
  void act(std::uint64_t seed);

  std::int64_t count() const { return std::ssize(rows_); }
  std::span<const std::int64_t> table_rows() const { return rows_; }
  /// The labels of `count` individuals from number `first` on, as [count, nodes].
  std::span<const float> before(std::int64_t first, std::int64_t count) const;
  std::span<const float> after(std::int64_t first, std::int64_t count) const;

  // A value as a CSV field. One that the user gave keeps all of its digits.
  std::string field_before(std::int64_t i, int node) const;
  std::string field_after(std::int64_t i, int node) const;
  /// The names of the nodes whose values the individual's row lacked.
  std::vector<std::string> gaps(std::int64_t i) const;

  /// The header of the CSV output, without a line end: the nodes, then `own` columns of the caller,
  /// and then the table's other columns. One of those gets the prefix "input_" if its name is among
  /// the earlier ones or in `reserved`.
  std::string header(const std::vector<std::string>& own = {},
                     std::vector<std::string> reserved = {}) const;
  /// The individual's line under that header, with the counterfactual labels. `own` is CSV.
  std::string line(std::int64_t i, const std::vector<std::string>& own = {}) const;

 private:
  const TrainedRun& run_;
  const Schema& schema_;
  std::string source_;
  Actions actions_;
  Schema changed_;  // the schema after the actions
  Query evidence_;
  std::vector<Column> columns_;
  std::vector<Column> others_;
  Labels labels_;
  std::vector<std::int64_t> rows_;
  std::vector<float> before_;
  std::vector<float> after_;
};

}  // namespace causalgan
