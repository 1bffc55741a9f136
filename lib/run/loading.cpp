#include "run/loading.h"

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "data/demo.h"
#include "data/holdout.h"
#include "graph/load_graph.h"
#include "run/defaults.h"
#include "run/packing.h"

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

void skip_bad_images(RunPlan& plan, const Framing& framing, const Invocation& invocation) {
  if (!invocation.dry_run) plan.packed = pack_images(*plan.images, framing, invocation, plan.ranks);
  const BadImages bad =
      plan.packed ? plan.packed->bad()
                  : decode_all(*plan.images, framing, invocation.threads, [](auto /*block*/) {});
  BadImages skipped;
  std::erase_if(plan.rows, [&](std::int64_t row) {
    return bad.contains(row) && skipped.insert(*bad.find(row)).second;
  });
  if (plan.rows.empty()) {
    throw InputError("no image can be used, which leaves 0 rows:{}", list_bad_images(skipped));
  }
  if (skipped.empty()) return;
  log_warning("left out {} with an image that cannot be used:{}",
              count_of(std::ssize(skipped), "row"), list_bad_images(skipped));
}

}  // namespace

std::int64_t load_data(RunPlan& plan, RunOptions& options, const Invocation& invocation) {
  std::optional<CausalGraph> graph;
  if (!plan.borrowed) {
    if (options.graph.empty()) options.graph = default_graph(options.data);
    graph = load_graph(options.graph, options.nodes, options.image_node);
  }
  const Schema fixed = plan.borrowed ? plan.borrowed->model.schema : Schema();
  const std::vector<std::string> names = graph ? graph->names() : variable_names(fixed);
  const Dataset dataset = open_dataset(options.data, names);
  const std::string& source = dataset.table.source();
  std::vector<Column> columns =
      read_node_columns(dataset.table, names, graph ? graph->source() : options.controller_run);

  const auto all_rows = std::ssize(columns.front().cells);
  const std::vector<bool> held =
      held_out_rows(dataset, all_rows, options.holdout, options.group_by);
  for (std::int64_t row = 0; row < all_rows; ++row) {
    if (!held[row]) plan.rows.push_back(row);
  }
  const std::int64_t held_out = all_rows - std::ssize(plan.rows);
  handle_missing(columns, options.missing, source, plan.rows);

  if (options.images) {
    plan.images = open_images(dataset, options.window);
    require_picture_count(dataset, *plan.images, all_rows);
    choose_image_defaults(options, dataset.layout, *plan.images);
    plan.ranks.require_same_flag("--skip-bad-images", options.skip_bad_images);
    if (options.skip_bad_images) skip_bad_images(plan, framing_of(options), invocation);
  }
  if (std::ssize(plan.rows) < all_rows) {
    for (Column& column : columns) column = column.select(plan.rows);
  }
  plan.labels = graph ? make_labels(std::move(columns), *graph, source)
                      : make_labels(std::move(columns), fixed, source);
  return held_out;
}

}  // namespace causalgan
