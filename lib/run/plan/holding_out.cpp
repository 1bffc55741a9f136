#include "causalgan/run/plan/holding_out.h"

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/holdout.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/screening.h"
#include "causalgan/data/tables/infer.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/plan/picture_checks.h"
#include "causalgan/run/store/held_out_list.h"

namespace causalgan {
namespace {

/// In a private run, a row's side must depend neither on the other rows nor on their order.
bool holds_out_rows_alone(const RunOptions& options) {
  return options.privacy.is_on() && options.holds_out_by_name && options.holdout > 0;
}

/// Whether the rows that are not `held` have the labels that the run trained on, in their order.
bool has_training_labels(const RunRecord& record, const Dataset& dataset,
                         const std::vector<bool>& held) {
  std::vector<Column> columns =
      read_node_columns(dataset.table, variable_names(record.schema), "the run");
  Labels labels = make_labels(std::move(columns), record.schema, dataset.table.source(),
                              /*enforce_ranges=*/false, {.keeps_gaps = true});
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    const bool is_dropped =
        record.options.missing == Missing::drop &&
        std::ranges::any_of(labels.row(row), [](float value) { return std::isnan(value); });
    if (!held[row] && !is_dropped) rows.push_back(row);
  }
  const std::vector<float> values = labels.gather(rows);
  return hash_hex(as_chars(std::span(values))) == record.labels_hash;
}

/// Whether some value of a column that may be discrete occurs in held-out rows alone.
bool loses_level(const Column& column, const Dataset& dataset, const std::vector<bool>& held) {
  const bool is_measured = column.spellings.size() > kMostIntegerLevels && column.levels.empty() &&
                           std::ranges::all_of(column.spellings, [&](const std::string& text) {
                             return column.is_gap(text) || parse_number(text).has_value();
                           });
  if (is_measured) return false;
  std::array<std::set<std::uint32_t>, 2> sides;
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    if (dataset.is_chosen(row)) sides.at(held[row] ? 1 : 0).insert(column.cells[row]);
  }
  return !std::ranges::includes(sides[0], sides[1]);
}

}  // namespace

std::optional<double> usual_holdout(const RunOptions& options, const Dataset& dataset,
                                    const std::vector<Column>& nodes) {
  constexpr double kFewestRows = 1000;
  constexpr double kMostHeld = 1000;
  constexpr double kMostShare = 0.05;
  if (!options.images || options.privacy.is_on() || options.preset == Preset::paper ||
      !options.dataset.counts.empty() || holds_rows_out(dataset, std::nullopt))
    return std::nullopt;
  const auto all_rows = std::ssize(nodes.front().cells);
  double rows = 0;
  for (std::int64_t row = 0; row < all_rows; ++row) rows += dataset.is_chosen(row) ? 1 : 0;
  if (rows < kFewestRows) return std::nullopt;
  const double share = std::min(kMostShare, kMostHeld / rows);
  if (!options.group_by.empty()) {
    const Column groups = read_for_flag(dataset.table, options.group_by, "--group-by");
    std::vector<double> sizes(groups.spellings.size());
    for (std::int64_t row = 0; row < all_rows; ++row)
      sizes[groups.cells[row]] += dataset.is_chosen(row) ? 1 : 0;
    if (std::ranges::max(sizes) > share * rows) return std::nullopt;
  }
  const std::vector<bool> held = held_out_rows(dataset, all_rows, share, options.group_by);
  const auto is_lossy = [&](const Column& node) { return loses_level(node, dataset, held); };
  return std::ranges::any_of(nodes, is_lossy) ? std::nullopt : std::optional(share);
}

std::vector<bool> rows_held_out(const RunOptions& options, const Dataset& dataset,
                                std::int64_t rows) {
  // This also checks the column of groups.
  std::vector<bool> held = held_out_rows(dataset, rows, options.holdout, options.group_by);
  if (!holds_out_rows_alone(options)) return held;
  const std::string name = options.group_by.empty() ? "file_name" : options.group_by;
  const double share = options.holdout.value_or(0);
  return dataset.table.has_column(name)
             ? held_out_by_name(dataset.table.read(name), share, options.holdout_key)
             : held_out_by_content(dataset, share, options.holdout_key);
}

std::vector<std::string> names_held_out(const Dataset& dataset, const std::vector<bool>& held) {
  const Column names = read_file_names(dataset.table);
  std::set<std::string> found;
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    if (held[row] && dataset.is_chosen(row)) found.insert(names.cell(row));
  }
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    if (!held[row] && dataset.is_chosen(row)) found.erase(names.cell(row));
  }
  return {found.begin(), found.end()};
}

std::vector<bool> rows_held_out_by_run(const RunFolder& folder, const RunRecord& record,
                                       const Dataset& dataset) {
  if (auto listed = rows_in_held_out_list(folder, dataset)) return *std::move(listed);
  RunOptions options = record.options;
  options.holdout_key = read_holdout_key(folder, options);
  std::vector<bool> held = rows_held_out(options, dataset, std::ssize(dataset.table.lines()));
  if (options.images && may_survey(options, dataset.layout) && std::ranges::count(held, true) > 0) {
    const auto images = open_images(dataset, options.window);
    require_image_count(dataset, *images, std::ssize(held));
    keep_copies_together(dataset, survey_for_run(dataset, *images, options, record.invocation),
                         options.group_by, options.holdout > 0, held);
  }
  const bool goes_by_place = options.holdout > 0 && !holds_out_rows_alone(options);
  // The images of the demo and of IDX files are themselves known by their places.
  if (!goes_by_place || !names_images(dataset.table)) return held;
  if (record.labels_hash.empty() || options.skip_bad_images) {
    log_warning(
        "{} knows its held-out rows only by their places, so they are right only if {} has not "
        "changed since training",
        folder.path.string(), dataset.table.source());
  } else if (!has_training_labels(record, dataset, held)) {
    throw InputError(
        "{} knows its held-out rows only by their places, and {} has changed since training. Put "
        "the table back as it was.",
        folder.path.string(), dataset.table.source());
  }
  return held;
}

}  // namespace causalgan
