#include "causalgan/data/holdout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "causalgan/data/held_back.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/tables/reshape.h"

namespace causalgan {
namespace {

struct Groups {
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint64_t> keys;  // a hash of each group's name, which orders the groups
};

Random stream_of_name(const std::string& name, const std::string& key = "") {
  Random random(0);
  for (const unsigned char byte : key.empty() ? name : hash_hex(key + name))
    random = random.at(byte);
  return random;
}

Groups read_groups(const Table& table, std::int64_t rows, const std::string& name) {
  Groups groups;
  if (name.empty()) {
    groups.of_row.resize(rows);
    std::iota(groups.of_row.begin(), groups.of_row.end(), 0);
    for (std::int64_t row = 0; row < rows; ++row) groups.keys.push_back(Random(0).at(row).bits());
    return groups;
  }
  Column column = read_for_flag(table, name, "--group-by");
  for (std::size_t i = 0; i < column.spellings.size(); ++i) {
    if (is_missing(column.spellings[i])) {
      throw InputError(R"({}, line {}: column "{}" has a missing value, so the row has no group)",
                       table.source(), column.first_line[i], name);
    }
    groups.keys.push_back(stream_of_name(column.spellings[i]).bits());
  }
  groups.of_row = std::move(column.cells);
  return groups;
}

std::vector<bool> pick_groups(const Dataset& dataset, const Groups& groups, double share) {
  std::vector<double> sizes(groups.keys.size());
  for (std::int64_t row = 0; row < std::ssize(groups.of_row); ++row)
    sizes[groups.of_row[row]] += dataset.is_chosen(row) ? 1 : 0;
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t group) { return groups.keys[group]; });

  std::vector<bool> picked(sizes.size());
  double wanted = std::max(1.0, std::round(share * std::reduce(sizes.begin(), sizes.end())));
  for (auto group = order.begin(); group != order.end() && wanted > 0; ++group) {
    picked[*group] = true;
    wanted -= sizes[*group];
  }
  return picked;
}

/// Marks the groups that have a row outside the partition file's training set. Each line of
/// CelebA's partition file has a file name and 0 (training), 1 (validation) or 2 (test).
std::vector<bool> groups_outside_training(const Dataset& dataset, const Groups& groups) {
  const std::string text = read_text_file(dataset.partition);
  const std::string source = dataset.partition.string();
  std::unordered_map<std::string, bool> trains;
  RecordReader reader(text, text.find(',') == std::string::npos ? ' ' : ',', source);
  while (reader.next()) trains[reader.fields().front()] = reader.fields().back() == "0";

  const Column names = read_file_names(dataset.table);
  std::vector<bool> picked(groups.keys.size());
  for (std::int64_t row = 0; row < std::ssize(names.cells); ++row) {
    const auto found = trains.find(names.cell(row));
    if (found == trains.end()) {
      throw InputError("{} does not list {}. Fetch it again, or ignore it with --holdout 0.",
                       source, names.cell(row));
    }
    if (!found->second) picked[groups.of_row[row]] = true;
  }
  return picked;
}

std::vector<bool> groups_in_test_lists(const Dataset& dataset, const Groups& groups) {
  const std::vector<bool> is_listed = rows_in_test_lists(dataset);
  std::vector<bool> picked(groups.keys.size());
  for (std::size_t row = 0; row < is_listed.size(); ++row) {
    if (is_listed[row]) picked[groups.of_row[row]] = true;
  }
  return picked;
}

/// Returns for each spelling of a --split-column whether its rows train.
std::vector<bool> spellings_that_train(const Column& column, const std::string& rule,
                                       const std::string& source) {
  const auto is_among = [](const std::string& text, const std::vector<std::string>& values) {
    return std::ranges::any_of(values,
                               [&](const std::string& value) { return cell_equals(text, value); });
  };
  const auto occurs = [&](const std::string& value) { return is_among(value, column.spellings); };
  std::vector<std::string> training = {"train", "training", "trainval", "train_val"};
  std::vector<std::string> others = {"test",       "testing", "val",  "valid",  "validate",
                                     "validation", "dev",     "eval", "holdout"};
  if (occurs("0") && occurs("1") && occurs("2") && column.spellings.size() == 3) {  // as in CelebA
    training = {"0"};
    others = {"1", "2"};
  }
  if (const std::size_t sign = rule.find('='); sign != std::string::npos) {
    training = split(rule.substr(sign + 1), ',');
    others = column.spellings;
    if (const auto absent = std::ranges::find_if_not(training, occurs); absent != training.end())
      throw InputError(R"(--split-column: no cell of column "{}" is "{}")", column.name, *absent);
  }
  std::vector<bool> trains;
  for (std::size_t i = 0; const std::string& text : column.spellings) {
    trains.push_back(is_among(text, training));
    if (!trains.back() && !is_among(text, others)) {
      throw InputError(
          R"(--split-column: {}, line {}: it is unclear whether "{:.40}" marks a row for training. Name )"
          "the values that do, as in --split-column {}",
          source, column.first_line[i], text, shell_word(column.name + "=A,B"));
    }
    ++i;
  }
  return trains;
}

/// Marks the groups that have a row which the --split-column does not mark for training.
std::vector<bool> groups_outside_split(const Dataset& dataset, const Groups& groups) {
  const std::string rule = dataset.split();
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(groups.of_row); ++row) {
    if (dataset.is_chosen(row)) rows.push_back(row);
  }
  const Column column =
      read_for_flag(dataset.table, rule.substr(0, rule.find('=')), "--split-column").select(rows);
  const std::vector<bool> trains = spellings_that_train(column, rule, dataset.table.source());
  std::vector<bool> picked(groups.keys.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!trains[column.cells[i]]) picked[groups.of_row[rows[i]]] = true;
  }
  std::int64_t moved = 0;
  for (std::size_t i = 0; i < rows.size(); ++i)
    moved += trains[column.cells[i]] && picked[groups.of_row[rows[i]]] ? 1 : 0;
  if (moved > 0) {
    log_warning(
        "--split-column divides some groups of --group-by, so {} marked for training {} held out "
        "too",
        count_of(moved, "row"), moved == 1 ? "is" : "are");
  }
  return picked;
}

}  // namespace

bool holds_rows_out(const Dataset& dataset, std::optional<double> share) {
  return share ? *share > 0
               : !dataset.partition.empty() || !dataset.split().empty() ||
                     !dataset.test_lists.empty();
}

std::vector<bool> held_out_rows(const Dataset& dataset, std::int64_t rows,
                                std::optional<double> share, const std::string& group_by) {
  const bool holds_out = holds_rows_out(dataset, share);
  std::vector<bool> held(rows);
  if (!holds_out && group_by.empty()) return held;
  const Groups groups = read_groups(dataset.table, rows, group_by);
  if (!holds_out) return held;

  const std::vector<bool> picked =
      share                       ? pick_groups(dataset, groups, *share)
      : !dataset.split().empty()  ? groups_outside_split(dataset, groups)
      : dataset.partition.empty() ? groups_in_test_lists(dataset, groups)
                                  : groups_outside_training(dataset, groups);
  for (std::int64_t row = 0; row < rows; ++row) held[row] = picked[groups.of_row[row]];
  if (std::ranges::find(held, false) == held.end()) {
    throw InputError(
        "all of the {} would be held out, which leaves 0 rows. {}", count_of(rows, "row"),
        share ? "Pass a lower --holdout."
        : group_by.empty()
            ? "None is marked for training."
            : "No group is wholly marked for training, and --group-by none would divide groups.");
  }
  return held;
}

std::vector<bool> held_out_by_name(const Column& names, double share, const std::string& key) {
  std::vector<bool> held(names.cells.size());
  for (std::int64_t row = 0; row < std::ssize(held); ++row)
    held[row] = stream_of_name(names.cell(row), key).fine_uniform() < share;
  return held;
}

std::vector<bool> held_out_by_content(const Dataset& dataset, double share,
                                      const std::string& key) {
  std::vector<Column> columns = dataset.table.read_all_but({});
  // In JSON, a row can add a column or change the columns' order, which must not move other rows.
  for (Column& column : columns) column.name = fold_name(column.name);
  std::ranges::stable_sort(columns, {}, &Column::name);
  const auto rows = std::ssize(columns.front().cells);
  const Window any_values{.scope = dataset.options.reads_as_meant() ? Window::Scope::each_own
                                                                    : Window::Scope::open};
  const auto images =
      Dataset::is_array(dataset.layout) || dataset.layout == Dataset::Layout::parquet
          ? open_images(dataset, any_values)
          : nullptr;
  if (images) require_image_count(dataset, *images, rows);
  std::unordered_map<std::uint64_t, std::uint64_t> seen;
  std::vector<bool> held(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Image image = images ? images->load(row) : Image();
    std::string content(image.pixels.begin(), image.pixels.end());
    for (const Column& column : columns)
      content += column.cell(row).empty() ? "" : column.name + '=' + column.cell(row) + '\n';
    const std::uint64_t hash = stream_of_name(content, key).bits();
    held[row] = Random(hash).at(seen[hash]++).fine_uniform() < share;
  }
  return held;
}

}  // namespace causalgan
