#include "data/holdout.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "core/error.h"
#include "core/random.h"
#include "core/text.h"
#include "data/images/image_files.h"

namespace causalgan {
namespace {

struct Groups {
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint64_t> keys;  // a hash of each group's name, which orders the groups
};

Random stream_of_name(const std::string& name) {
  Random random(0);
  for (const unsigned char byte : name) random = random.at(byte);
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
  if (!table.has_column(name)) {
    throw InputError(R"(--group-by: {} has no column "{}". Did you mean "{}"?)", table.source(),
                     name, nearest_name(name, table.header()));
  }
  Column column = table.read(name);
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

std::vector<bool> pick_groups(const Groups& groups, double share) {
  std::vector<double> sizes(groups.keys.size());
  for (const std::uint32_t group : groups.of_row) ++sizes[group];
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t group) { return groups.keys[group]; });

  std::vector<bool> picked(sizes.size());
  double wanted = std::max(1.0, std::round(share * static_cast<double>(groups.of_row.size())));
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

}  // namespace

std::vector<bool> held_out_rows(const Dataset& dataset, std::int64_t rows,
                                std::optional<double> share, const std::string& group_by) {
  const bool holds_out = share ? *share > 0 : !dataset.partition.empty();
  std::vector<bool> held(rows);
  if (!holds_out && group_by.empty()) return held;
  const Groups groups = read_groups(dataset.table, rows, group_by);
  if (!holds_out) return held;

  const std::vector<bool> picked =
      share ? pick_groups(groups, *share) : groups_outside_training(dataset, groups);
  for (std::int64_t row = 0; row < rows; ++row) held[row] = picked[groups.of_row[row]];
  if (std::ranges::find(held, false) == held.end()) {
    throw InputError(
        "all of the {} would be held out, which leaves 0 rows. Pass a lower --holdout.",
        count_of(rows, "row"));
  }
  return held;
}

std::vector<bool> held_out_by_name(const Column& names, double share) {
  std::vector<bool> held(names.cells.size());
  for (std::int64_t row = 0; row < std::ssize(held); ++row)
    held[row] = stream_of_name(names.cell(row)).fine_uniform() < share;
  return held;
}

std::vector<bool> held_out_by_content(const Dataset& dataset, double share) {
  const std::vector<Column> columns = dataset.table.read_all_but({});
  const auto rows = std::ssize(columns.front().cells);
  const auto images = dataset.layout == Dataset::Layout::idx ? open_images(dataset) : nullptr;
  if (images) require_picture_count(dataset, *images, rows);
  std::unordered_map<std::uint64_t, std::uint64_t> seen;
  std::vector<bool> held(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Image picture = images ? images->load(row) : Image();
    std::string content(picture.pixels.begin(), picture.pixels.end());
    for (const Column& column : columns) content += column.cell(row) + '\n';
    const std::uint64_t key = stream_of_name(content).bits();
    held[row] = Random(key).at(seen[key]++).fine_uniform() < share;
  }
  return held;
}

}  // namespace causalgan
