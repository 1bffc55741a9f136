#include "causalgan/run/plan/loading.h"

#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/data/holdout.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/leftovers.h"
#include "causalgan/data/repeated_people.h"
#include "causalgan/data/row_weights.h"
#include "causalgan/data/screening.h"
#include "causalgan/data/tables/declared_labels.h"
#include "causalgan/data/tables/person_id.h"
#include "causalgan/data/tables/tidy.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/plan/holding_out.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/run/plan/picture_checks.h"

namespace causalgan {
namespace {

/// Only data that leaves no choice has a default graph.
std::string default_graph(const RunOptions& options) {
  if (options.data == kDemoName) return std::string(kDemoGraph);
  const Dataset dataset = [&] {
    const QuietLog quiet;
    return open_dataset(options.data, {}, Reading::together, options.dataset);
  }();
  const auto is_label = [](const std::string& name) {
    return name != "file_name" && name != "split" && name != "folder";
  };
  const bool one_label = dataset.layout == Dataset::Layout::class_folders ||
                         (dataset.table.has_column("label") &&
                          std::ranges::count_if(dataset.table.header(), is_label) == 1);
  if (one_label) return "label";
  throw InputError("--graph is missing: name a file, or one of {}. The data's columns are {}.",
                   list_some(built_in_graphs()), list_some(dataset.table.header()));
}

/// Leaves out the rows whose images cannot be used, and returns all such images of the dataset.
BadImages skip_bad_images(LoadedData& data, const Framing& framing, const Invocation& invocation,
                          const Ranks& ranks) {
  if (!invocation.dry_run) data.packed = pack_images(*data.images, framing, invocation, ranks);
  BadImages bad =
      data.packed ? data.packed->bad()
                  : decode_all(*data.images, framing, invocation.threads, [](auto /*block*/) {});
  BadImages skipped;
  std::erase_if(data.rows, [&](std::int64_t row) {
    return bad.contains(row) && skipped.insert(*bad.find(row)).second;
  });
  if (data.rows.empty()) {
    throw InputError("no image can be used, which leaves 0 rows:{}", list_bad_images(skipped));
  }
  if (skipped.empty()) return bad;
  log_warning("left out {} with an image that cannot be used:{}",
              count_of(std::ssize(skipped), "row"), list_bad_images(skipped));
  return bad;
}

/// Counts the rows among `rows` that the run's rules would let it use.
std::int64_t count_usable(std::span<const std::int64_t> rows, const std::vector<Column>& columns,
                          Missing policy, const BadImages& bad) {
  const bool needs_values = policy == Missing::drop || policy == Missing::error;
  return std::ranges::count_if(rows, [&](std::int64_t row) {
    const auto has_gap = [&](const Column& column) { return column.is_gap(column.cell(row)); };
    return !bad.contains(row) && !(needs_values && std::ranges::any_of(columns, has_gap));
  });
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

/// Marks a dataset's held-out rows. It gets the nodes' columns too.
using HoldoutRule = std::function<std::vector<bool>(const Dataset&, const std::vector<Column>&)>;

enum class Use { new_run, resumed_run, trained_run };

Reading reading_of(const RunOptions& options) {
  return options.privacy.is_on() ? Reading::each_row_alone : Reading::together;
}

/// Divides the rows that --where keeps between the side that is asked for and the other one.
void divide_rows(const Dataset& dataset, const std::vector<bool>& held, bool held_out,
                 LoadedData& data) {
  for (std::int64_t row = 0; row < std::ssize(held); ++row) {
    if (dataset.is_chosen(row))
      (held[row] == held_out ? data.rows : data.other_rows).push_back(row);
  }
  const std::string& source = dataset.table.source();
  if (data.rows.empty() && held_out)
    throw InputError("the run holds no row of {} out. Train with --holdout, or name other data.",
                     source);
  if (data.rows.empty())
    throw InputError("every row of {} is held out, which leaves 0 rows", source);
  const std::string split = dataset.split();
  data.held_out_by = split.empty() && !dataset.test_lists.empty()
                         ? fmt::format(" by {} (--holdout 0 uses all)",
                                       dataset.test_lists.front().filename().string())
                     : split.empty()
                         ? " by its partition file (--holdout 0 uses all)"
                         : fmt::format(R"( by column "{}")", split.substr(0, split.find('=')));
}

/// Applies --counts and --weights to the rows, and returns whether there was either.
bool weigh_rows(const Dataset& dataset, const RunOptions& options, LoadedData& data) {
  const Table& table = dataset.table;
  const auto applies = [&](const std::string& column) {
    return !column.empty() && (!dataset.options.are_borrowed || table.has_column(column));
  };
  const std::string& counts = dataset.options.counts;
  const std::string& weights = dataset.options.weights;
  if (!applies(counts) && !applies(weights)) return false;
  if (options.privacy.is_on())
    throw InputError(
        "a private run takes neither --counts nor --weights, as it limits what each row adds");
  if (data.rows.back() >= std::ssize(table.lines()))
    throw InputError("--counts and --weights need a row of the table for every picture");
  if (applies(counts)) repeat_counted_rows(table, counts, data.rows);
  if (!applies(weights)) return true;
  drop_weightless_rows(table, weights, data.rows);
  data.weights = sampling_weights(table, weights, data.rows);
  data.origins.push_back(fmt::format(
      R"(weighted by "{}", they tell as much as {} without weights)", weights,
      count_of(std::llround(std::reduce(data.weights.begin(), data.weights.end(), 0.0)), "row")));
  return true;
}

LoadedData load_side(RunOptions& options, const Invocation& invocation, const Schema* fixed,
                     const Ranks& ranks, bool held_out, const HoldoutRule& rule, Use use) {
  const bool trains = use != Use::trained_run;
  const bool is_private = options.privacy.is_on();
  const bool is_current = options.dataset.is_current();
  const FolderMemory memory;
  std::optional<CausalGraph> graph;
  if (fixed == nullptr) {
    if (options.graph.empty()) options.graph = default_graph(options);
    graph = load_graph(options.graph, options.nodes, options.image_node, is_current);
  }
  const std::vector<std::string> names = graph ? graph->names() : variable_names(*fixed);
  Dataset dataset = open_dataset(options.data, names, reading_of(options), options.dataset);
  const std::string& source = dataset.table.source();
  std::vector<Column> columns =
      read_node_columns(dataset.table, names, graph ? graph->source() : options.scm_run);
  for (std::size_t n = 0; n < columns.size() && is_current; ++n)
    columns[n].levels = graph ? graph->nodes()[n].declared.levels : (*fixed)[n].levels;
  for (std::size_t n = 0; n < columns.size() && options.dataset.reads_as_meant(); ++n) {
    tidy_column(columns[n], graph ? graph->nodes()[n].declared : declaration_of((*fixed)[n]),
                reading_of(options), source);
  }
  if (options.images) settle_file_column(dataset, names);
  options.dataset = dataset.options;

  LoadedData data;
  for (const std::string& column : dataset.table.header()) {
    const auto is_this = [&](const std::string& name) {
      return fold_name(name) == fold_name(column);
    };
    if (is_named_like_person_id(column) && !is_this(dataset.options.file_column) &&
        std::ranges::none_of(names, is_this))
      data.id_columns.push_back(column);
  }
  const auto all_rows = std::ssize(columns.front().cells);
  // A resumed run keeps the groups that it has, and looks for no others.
  const bool finds_people = use == Use::new_run && !is_private && options.group_by.empty() &&
                            !invocation.rows_are_independent && options.dataset.counts.empty();
  if (finds_people) {
    options.group_by = find_repeated_people(
        dataset.table, columns, std::array{dataset.options.file_column}, options.images);
  }
  std::vector<bool> held = rule(dataset, columns);
  Survey survey;
  const auto look_at_images = [&] {
    if (data.images) return;
    data.images = open_images(dataset, options.window);
    require_image_count(dataset, *data.images, all_rows);
    if (options.missing == Missing::model) add_unlisted_images(dataset, *data.images);
    if (trains || options.skip_bad_images)
      survey = survey_for_run(dataset, *data.images, options, invocation);
  };
  std::int64_t moved = 0;
  if (trains && options.images && may_survey(options, dataset.layout) &&
      holds_rows_out(dataset, options.holdout)) {
    look_at_images();
    moved = keep_copies_together(dataset, survey, options.group_by, options.holdout > 0, held);
  }
  divide_rows(dataset, held, held_out, data);
  if (!is_private && !data.other_rows.empty() && names_images(dataset.table))
    data.held_out_names = names_held_out(dataset, held);
  data.dropped_rows = std::ssize(data.rows);
  handle_missing(columns, options.missing, source, data.rows, /*tell_shifts=*/!is_private);

  BadImages bad;
  if (options.images) {
    look_at_images();
    take_unlisted_rows(survey, held, data);
    if (const std::int64_t unlisted = data.images->rows() - all_rows; unlisted > 0) {
      for (Column& column : columns) column.append("", unlisted);
    }
    if (trains) choose_shade_scale(options, *data.images, survey);
    choose_image_defaults(options, dataset.layout, *data.images, survey);
    ranks.require_same_flag("--skip-bad-images", options.skip_bad_images);
    bad = skip_blank_images(survey, options, data);
    if (options.skip_bad_images)
      bad.merge(skip_bad_images(data, framing_of(options), invocation, ranks));
  }
  data.origins = describe_origins(dataset, data.images.get());
  std::ranges::move(describe_survey(survey, options, data, moved),
                    std::back_inserter(data.origins));
  if (finds_people && !options.group_by.empty()) {
    data.origins.push_back(fmt::format(
        R"(rows with the same "{}" count as one unit, for intervals and holding out (--group-by none overrules that))",
        options.group_by));
  }
  if (trains)
    warn_of_leftovers(find_leftovers(options.data, dataset, data.images.get(), options.graph));
  const auto with_unlabelled = std::ssize(columns.front().cells);
  data.dropped_rows += with_unlabelled - all_rows - std::ssize(data.rows);
  data.held_out_rows = is_private   ? (holds_rows_out(dataset, options.holdout) ? kUncounted : 0)
                       : is_current ? count_usable(data.other_rows, columns, options.missing, bad)
                                    : std::ranges::count(held, !held_out);
  const bool is_weighted = weigh_rows(dataset, options, data);
  if (is_weighted || std::ssize(data.rows) < with_unlabelled) {
    for (Column& column : columns) column = column.select(data.rows);
  }
  if (!options.group_by.empty()) {
    Column groups = dataset.table.read(options.group_by);
    for (std::int64_t row = all_rows; row < with_unlabelled; ++row) groups.append("");
    data.groups = groups.select(data.rows).cells;
  }
  const LabelRules rules{options.infers_traits, options.missing == Missing::model, !is_current,
                         options.dataset.reads_as_meant()};
  if (!graph && is_private) {
    data.labels = read_cells_alone(columns, *fixed, source, options.decimal_mark, trains);
  } else if (!graph) {
    data.labels = make_labels(std::move(columns), *fixed, source, /*enforce_ranges=*/false, rules);
  } else if (is_private) {
    data.labels = make_declared_labels(std::move(columns), *graph, source, options.decimal_mark);
  } else {
    data.labels = make_labels(std::move(columns), *graph, source, rules);
    warn_of_outliers(data, dataset.table);
  }
  if (rules.keeps_gaps) tell_of_gaps(data.labels);
  return data;
}

std::string data_of_run(const RunFolder& folder, const RunRecord& record, const std::string& data) {
  const std::string& own = record.options.data;
  if (data.empty() && own != kDemoName && !path_exists(own)) {
    throw InputError("the data of {} is not where it was{}. Name it with --data.",
                     folder.path.string(), own.empty() ? "" : ", at " + own);
  }
  return data.empty() ? own : data;
}

}  // namespace

LoadedData load_data(RunOptions& options, const Invocation& invocation, const Schema* fixed,
                     const Ranks& ranks, bool is_new) {
  const auto rule = [&](const Dataset& dataset, const std::vector<Column>& columns) {
    if (is_new && !options.holdout) options.holdout = usual_holdout(options, dataset, columns);
    return rows_held_out(options, dataset, std::ssize(columns.front().cells));
  };
  return load_side(options, invocation, fixed, ranks, /*held_out=*/false, rule,
                   is_new ? Use::new_run : Use::resumed_run);
}

DataOptions dataset_options_for(const RunRecord& record, const std::string& data) {
  DataOptions options = record.options.dataset;
  std::error_code absent;
  if (data.empty() || fs::equivalent(data, record.options.data, absent)) return options;
  options.are_borrowed = true;
  options.images.clear();
  options.sheet.clear();
  std::erase_if(options.joins, [](const std::string& join) { return !path_exists(join); });
  // Only the run's own data has to be read as the first release did.
  if (fs::exists(record.options.data, absent)) options.revision = DataOptions().revision;
  return options;
}

Dataset open_run_dataset(const RunFolder& folder, const RunRecord& record,
                         const std::string& data) {
  const std::vector<std::string> names = variable_names(record.schema);
  DataOptions options = dataset_options_for(record, data);
  if (options.are_borrowed) options.conditions.clear();  // Every row that the user names is meant.
  Dataset dataset =
      open_dataset(data_of_run(folder, record, data), names, reading_of(record.options), options);
  if (record.options.images) settle_file_column(dataset, names);
  for (const std::string& name : names) {
    if (!dataset.table.has_column(name) || (dataset.chosen.empty() && !options.reads_as_meant()))
      continue;
    Column column = dataset.table.read(name);
    const Variable& node = *std::ranges::find(record.schema, name, &Variable::name);
    if (options.reads_as_meant() && !node.traits.is_date)
      tidy_column(column, declaration_of(node), reading_of(record.options), dataset.table.source());
    column.append("", 0);
    std::vector<std::int64_t> rows(column.cells.size());
    std::iota(rows.begin(), rows.end(), 0);
    for (const std::int64_t row : rows) {
      if (!dataset.is_chosen(row)) column.cells[row] = column.spellings.size() - 1;
    }
    dataset.table.put(column.select(rows));
  }
  return dataset;
}

LoadedData load_run_data(const RunFolder& folder, const RunRecord& record,
                         const DataChoice& choice) {
  RunOptions options = record.options;
  options.data = data_of_run(folder, record, choice.data);
  options.dataset = dataset_options_for(record, choice.data);
  options.images = choice.images;
  // Scores and counterfactuals need whole rows.
  if (options.missing == Missing::model) options.missing = Missing::drop;
  options.scm_run = folder.path.string();
  if (choice.all_rows) options.group_by.clear();
  if (options.dataset.are_borrowed && !options.dataset.conditions.empty())
    log_info("only rows where {} count, as in training", list_some(options.dataset.conditions));
  return load_side(
      options, record.invocation, &record.schema, {}, choice.held_out,
      [&](const Dataset& dataset, const std::vector<Column>& columns) {
        return choice.all_rows ? std::vector<bool>(columns.front().cells.size())
                               : rows_held_out_by_run(folder, record, dataset);
      },
      Use::trained_run);
}

}  // namespace causalgan
