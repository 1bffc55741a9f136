#include "run/plan/loading.h"

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "data/demo/demo.h"
#include "data/holdout.h"
#include "data/images/image_files.h"
#include "data/tables/declared_labels.h"
#include "graph/load_graph.h"
#include "options/defaults.h"
#include "run/plan/packing.h"

namespace causalgan {
namespace {

/// Only data that leaves no choice has a default graph.
std::string default_graph(const std::string& data) {
  if (data == kDemoName) return std::string(kDemoGraph);
  const Dataset dataset = open_dataset(data);
  const bool one_label =
      dataset.layout == Dataset::Layout::class_folders ||
      (dataset.layout == Dataset::Layout::idx && dataset.table.header().size() == 1);
  if (one_label) return "label";
  throw InputError("--graph is missing: name a file, or one of {}. The data's columns are {}.",
                   list_some(built_in_graphs()), list_some(dataset.table.header()));
}

void skip_bad_images(LoadedData& data, const Framing& framing, const Invocation& invocation,
                     const Ranks& ranks) {
  if (!invocation.dry_run) data.packed = pack_images(*data.images, framing, invocation, ranks);
  const BadImages bad =
      data.packed ? data.packed->bad()
                  : decode_all(*data.images, framing, invocation.threads, [](auto /*block*/) {});
  BadImages skipped;
  std::erase_if(data.rows, [&](std::int64_t row) {
    return bad.contains(row) && skipped.insert(*bad.find(row)).second;
  });
  if (data.rows.empty()) {
    throw InputError("no image can be used, which leaves 0 rows:{}", list_bad_images(skipped));
  }
  if (skipped.empty()) return;
  log_warning("left out {} with an image that cannot be used:{}",
              count_of(std::ssize(skipped), "row"), list_bad_images(skipped));
}

/// Gives each picture that the table does not name a row without labels.
void add_unlabelled_pictures(LoadedData& data, std::vector<Column>& columns) {
  auto* files = dynamic_cast<ImageFiles*>(data.images.get());
  const std::int64_t count = files != nullptr ? files->add_unlisted() : 0;
  if (count == 0) return;
  for (std::int64_t row = files->rows() - count; row < files->rows(); ++row)
    data.rows.push_back(row);
  for (Column& column : columns) column.append("", count);
  log_warning(
      "--missing model also trains on {} that the table does not name, such as {}. Move them to "
      "another folder to leave them out.",
      count_of(count, "picture"), files->name(files->rows() - count));
}

void warn_of_outliers(const LoadedData& data, const Table& table) {
  std::vector<std::int64_t> lines;
  for (int n = 0; const Variable& node : data.labels.schema) {
    std::vector<std::string> places;
    for (std::int64_t r = 0; r < data.labels.rows() && !node.traits.outliers.empty(); ++r) {
      const float value = data.labels.row(r)[n];
      if (std::isnan(value) || node.clamp(value) == value) continue;
      if (lines.empty()) lines = table.lines();
      places.push_back(fmt::format("{} on line {}", node.format(value), lines[data.rows[r]]));
    }
    ++n;
    if (places.empty()) continue;
    log_warning(
        R"({}: column "{}" runs from {} to {}, apart from {}: {}. The model keeps them as rare values, so they count in means. If they are mistakes or codes, correct or blank them.)",
        table.source(), node.name, node.range.low, node.range.high,
        count_of(std::ssize(places), "outlier"), list_some(places));
  }
}

void tell_of_gaps(const Labels& labels) {
  std::vector<std::string> parts;
  for (std::size_t n = 0; n < labels.schema.size(); ++n) {
    std::int64_t gaps = 0;
    for (std::int64_t r = 0; r < labels.rows(); ++r) gaps += std::isnan(labels.row(r)[n]) ? 1 : 0;
    if (gaps > 0)
      parts.push_back(fmt::format("{} in {}", labels.schema[n].name, count_of(gaps, "row")));
  }
  if (parts.empty()) return;
  log_warning(
      "values are missing: {}. --missing model assumes that whether a value is missing depends "
      "only "
      "on the values that its row has, and not on the missing value itself.",
      list_some(parts));
}

}  // namespace

LoadedData load_data(RunOptions& options, const Invocation& invocation, const Schema* fixed,
                     const Ranks& ranks, bool held_out) {
  const bool is_private = options.privacy.is_on();
  std::optional<CausalGraph> graph;
  if (fixed == nullptr) {
    if (options.graph.empty()) options.graph = default_graph(options.data);
    graph = load_graph(options.graph, options.nodes, options.image_node);
  }
  const std::vector<std::string> names = graph ? graph->names() : variable_names(*fixed);
  const Dataset dataset = open_dataset(options.data, names);
  const std::string& source = dataset.table.source();
  std::vector<Column> columns =
      read_node_columns(dataset.table, names, graph ? graph->source() : options.controller_run);

  LoadedData data;
  const auto all_rows = std::ssize(columns.front().cells);
  const std::vector<bool> held =
      held_out_rows(dataset, all_rows, options.holdout, options.group_by);
  for (std::int64_t row = 0; row < all_rows; ++row)
    (held[row] == held_out ? data.rows : data.other_rows).push_back(row);
  if (data.rows.empty())
    throw InputError("the run holds no row of {} out. Train with --holdout, or name other data.",
                     source);
  data.held_out_rows = all_rows - std::ssize(data.rows);
  handle_missing(columns, options.missing, source, data.rows, /*tell_shifts=*/!is_private);

  if (options.images) {
    data.images = open_images(dataset, options.window);
    require_picture_count(dataset, *data.images, all_rows);
    if (options.missing == Missing::model) add_unlabelled_pictures(data, columns);
    choose_image_defaults(options, dataset.layout, *data.images);
    ranks.require_same_flag("--skip-bad-images", options.skip_bad_images);
    if (options.skip_bad_images) skip_bad_images(data, framing_of(options), invocation, ranks);
  }
  const auto with_unlabelled = std::ssize(columns.front().cells);
  data.dropped_rows = with_unlabelled - data.held_out_rows - std::ssize(data.rows);
  if (std::ssize(data.rows) < with_unlabelled) {
    for (Column& column : columns) column = column.select(data.rows);
  }
  if (!options.group_by.empty()) {
    Column groups = dataset.table.read(options.group_by);
    for (std::int64_t row = all_rows; row < with_unlabelled; ++row) groups.append("");
    data.groups = groups.select(data.rows).cells;
  }
  const LabelRules rules{options.infers_traits, options.missing == Missing::model};
  if (!graph) {
    data.labels = make_labels(std::move(columns), *fixed, source, /*enforce_ranges=*/false, rules);
  } else if (is_private) {
    data.labels = make_declared_labels(std::move(columns), *graph, source);
  } else {
    data.labels = make_labels(std::move(columns), *graph, source, rules);
    warn_of_outliers(data, dataset.table);
  }
  if (rules.keeps_gaps) tell_of_gaps(data.labels);
  return data;
}

LoadedData load_run_data(const RunFolder& folder, const RunRecord& record,
                         const DataChoice& choice) {
  RunOptions options = record.options;
  if (!choice.data.empty()) options.data = choice.data;
  if (choice.data.empty() && options.data != kDemoName && !fs::exists(options.data)) {
    throw InputError("the data of {} is not where it was{}. Name it with --data.",
                     folder.path.string(), options.data.empty() ? "" : ", at " + options.data);
  }
  options.images = choice.images;
  // Scores and counterfactuals need whole rows.
  if (options.missing == Missing::model) options.missing = Missing::drop;
  options.controller_run = folder.path.string();
  if (choice.all_rows) {
    options.holdout = 0;
    options.group_by.clear();
  }
  return load_data(options, {}, &record.schema, {}, choice.held_out);
}

}  // namespace causalgan
