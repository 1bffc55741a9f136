#include "causalgan/data/parquet/parquet_table.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/core/unpacking.h"
#include "causalgan/data/parquet/shard.h"

namespace causalgan {
namespace {

struct GrowingColumn {
  Column column;
  std::unordered_map<std::string, std::uint32_t> known = {};

  void add(std::string_view cell) {
    const auto [entry, is_new] = known.try_emplace(std::string(trim(cell)), known.size());
    column.cells.push_back(entry->second);
    if (!is_new) return;
    column.spellings.push_back(entry->first);
    column.first_line.push_back(std::ssize(column.cells));
  }
};

/// Returns the names of the leaves that hold labels.
std::vector<std::string> label_leaves(const Shard& shard, std::span<const std::string> expected,
                                      Reading reading) {
  constexpr std::uint64_t kLongList = 100;
  const std::vector<std::string> images = shard.image_leaves(expected);
  std::vector<std::string> names;
  for (const ParquetFile::Leaf& leaf : shard.leaves()) {
    const bool is_expected = std::ranges::any_of(
        expected, [&](const std::string& name) { return fold_name(name) == fold_name(leaf.name); });
    // Beside an image's bytes, Hugging Face keeps the path that it once had.
    const bool is_old_path =
        leaf.name.ends_with(".path") &&
        std::ranges::count(images, leaf.name.substr(0, leaf.name.rfind('.')) + ".bytes") > 0;
    // In a private run, one row's long list must not take a column from the others.
    const bool is_long = reading == Reading::together && leaf.values > kLongList * shard.rows();
    if (is_expected || !(leaf.is_blob || is_old_path || is_long)) names.push_back(leaf.name);
  }
  return names;
}

/// Checks the sizes that the files state, before any of their cells is read.
void require_within_limits(std::span<const ShardFile> files, std::span<const std::string> labels,
                           const std::string& source) {
  std::uint64_t cells = 0;
  const std::vector<std::string> names = Shard(files.front().path).names();
  for (const ShardFile& file : files) {
    const Shard shard(file.path);
    if (shard.names() != names) {
      throw InputError("{} and {} have different columns. Name one with --data.",
                       files.front().path.string(), file.path.string());
    }
    for (const ParquetFile::Leaf& leaf : shard.leaves()) {
      if (std::ranges::count(labels, leaf.name) > 0)
        cells += std::max<std::uint64_t>(leaf.values, shard.rows());
    }
    if (std::max<std::uint64_t>(cells, shard.rows()) > kMostCells)
      throw InputError("{} has more than {}, which is the limit", source,
                       count_of(kMostCells, "cell"));
  }
}

}  // namespace

bool is_parquet_name(std::string_view name) {
  return has_ending(name, {".parquet", ".pq"});
}

Table read_parquet_table(std::span<const ShardFile> files, std::string source,
                         std::span<const std::string> expected, Reading reading) {
  const std::vector<std::string> labels =
      label_leaves(Shard(files.front().path), expected, reading);
  require_within_limits(files, labels, source);
  std::vector<GrowingColumn> growing;
  growing.reserve(labels.size());
  for (const std::string& name : labels) growing.push_back({{name, {}, {}, {}}});
  for (const auto& [name, cell] : files.front().cells) {
    if (std::ranges::count(labels, name) == 0) growing.push_back({{name, {}, {}, {}}});
  }
  if (growing.empty()) throw InputError("{} has no column of labels", source);

  for (const ShardFile& file : files) {
    const Shard shard(file.path);
    // A few bytes can repeat a long text in every row.
    const std::uint64_t most =
        8 * most_unpacked_bytes(std::transform_reduce(
                shard.leaves().begin(), shard.leaves().end(), std::uint64_t{0}, std::plus(),
                std::mem_fn(&ParquetFile::Leaf::packed_bytes)));
    std::uint64_t bytes = 0;
    auto next = growing.begin();
    for (int leaf = 0; leaf < std::ssize(shard.leaves()); ++leaf) {
      if (std::ranges::count(labels, shard.leaves()[leaf].name) == 0) continue;
      shard.read_texts(leaf, [&](std::string_view cell) {
        require_unpacks_within(bytes += cell.size(), most);
        next->add(cell);
      });
      ++next;
    }
    for (; next != growing.end(); ++next) {
      const auto cell = file.cells.find(next->column.name);
      for (std::int64_t row = 0; row < shard.rows(); ++row)
        next->add(cell == file.cells.end() ? "" : cell->second);
    }
  }

  std::vector<std::int64_t> lines(growing.front().column.cells.size());
  if (lines.empty()) throw InputError("{} has 0 rows", source);
  std::iota(lines.begin(), lines.end(), 1);
  std::vector<Column> columns;
  columns.reserve(growing.size());
  for (GrowingColumn& done : growing) columns.push_back(std::move(done.column));
  return {std::move(columns), std::move(lines), std::move(source), reading};
}

}  // namespace causalgan
