#include "causalgan/data/verify.h"

#include <algorithm>

#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/text.h"
#include "causalgan/data/dataset.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/data/holdout.h"
#include "causalgan/data/images/decoding.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/leftovers.h"
#include "causalgan/data/tables/labels.h"

namespace causalgan {
namespace {

std::int64_t count_rows(const Table& table) {
  const auto named_once = std::ranges::find_if(table.header(), [&](const std::string& name) {
    return std::ranges::count(table.header(), name) == 1;
  });
  return std::ssize(
      table.read(named_once == table.header().end() ? table.header().front() : *named_once).cells);
}

void verify_pairing(const Table& table, const ImageFiles& files, Verdict& verdict) {
  const Column& names = files.names();
  std::vector<int> uses(names.spellings.size());
  std::vector<std::string> repeated;
  for (const std::uint32_t name : names.cells) {
    if (++uses[name] == 2) repeated.push_back(names.spellings[name]);
  }
  if (!repeated.empty()) {
    verdict.problems.push_back(
        {fmt::format("{} with more than one row: {}", count_of(std::ssize(repeated), "image"),
                     list_some(repeated, 5)),
         "Keep one row for each, unless they are meant to count more."});
  }
  if (const std::vector<std::string> unlisted = files.unlisted(); !unlisted.empty()) {
    verdict.problems.push_back(
        {fmt::format("{} without a row in {}: {}", count_of(std::ssize(unlisted), "image"),
                     table.source(), list_some(unlisted, 5)),
         "Add their rows, or move them away. Training ignores them."});
  }
}

void verify_images(const Dataset& dataset, const ImageSource* images, int threads,
                   Verdict& verdict) {
  const BadImages bad =
      decode_all(*images, {.size = 1, .channels = 1}, threads, [](auto /*block*/) {});
  verdict.images = images->rows() - std::ssize(bad);
  if (!bad.empty()) {
    verdict.problems.push_back(
        {fmt::format("{} of {} missing or broken:{}", bad.size(), count_of(images->rows(), "image"),
                     list_bad_images(bad)),
         "Replace them, or delete them and download or import again, or train with "
         "--skip-bad-images."});
  }
  if (const auto* files = dynamic_cast<const ImageFiles*>(images)) {
    verify_pairing(dataset.table, *files, verdict);
  }
  require_image_count(dataset, *images, verdict.rows);
}

void verify_values(const Dataset& dataset, const CausalGraph& graph) {
  std::vector<Column> columns = read_node_columns(dataset.table, graph.names(), graph.source());
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(columns.front().cells); ++row) {
    if (dataset.is_chosen(row)) rows.push_back(row);
  }
  for (std::size_t n = 0; n < columns.size(); ++n)
    columns[n].levels = graph.nodes()[n].declared.levels;
  handle_missing(columns, Missing::error, dataset.table.source(), rows);
  for (Column& column : columns) column = column.select(rows);
  make_labels(std::move(columns), graph, dataset.table.source());
}

/// Images that cannot be read are a problem. The other leftovers may well be meant.
void report_leftovers(Leftovers leftovers, Verdict& verdict) {
  if (const std::vector<std::string> foreign = std::exchange(leftovers.foreign_images, {});
      !foreign.empty()) {
    verdict.problems.push_back(
        {fmt::format("{} in a format that cannot be read: {}",
                     count_of(std::ssize(foreign), "picture"), list_some(foreign, 5)),
         "Convert them to PNG, or move them away. Training ignores them."});
  }
  warn_of_leftovers(leftovers);
}

}  // namespace

Verdict verify_dataset(const std::string& data, const CausalGraph* graph, int threads,
                       const DataOptions& options, const Window& window) {
  if (data != kDemoName && !path_exists(data))
    throw InputError(R"(the data "{}" does not exist)", data);
  const FolderMemory memory;
  Verdict verdict;
  const auto attempt = [&](const auto& check, const char* remedy) {
    try {
      check();
    } catch (const InputError& error) {
      verdict.problems.push_back({error.what(), remedy});
    }
  };
  constexpr const char* kMend = "Mend that file, or download or import it again.";
  attempt(
      [&] {
        const std::vector<std::string> nodes =
            graph != nullptr ? graph->names() : std::vector<std::string>();
        Dataset dataset = open_dataset(data, nodes, Reading::together, options);
        const Table& table = dataset.table;
        verdict.rows = count_rows(table);
        if (table.stated_rows() >= 0 && table.stated_rows() != verdict.rows) {
          verdict.problems.push_back(
              {fmt::format("{} announces {} but has {}", table.source(),
                           count_of(table.stated_rows(), "row"), verdict.rows),
               "If it was cut short, fetch it again. Otherwise correct the count."});
        }
        attempt([&] { held_out_rows(dataset, verdict.rows, std::nullopt, ""); }, kMend);
        if (graph != nullptr)
          attempt([&] { verify_values(dataset, *graph); }, "Mend the table or the graph.");
        std::unique_ptr<ImageSource> images;
        attempt(
            [&] {
              settle_file_column(dataset, nodes);
              if (dataset.layout == Dataset::Layout::table && !names_images(table)) return;
              // Unless a window is stated, training will choose one that suits all values.
              images = open_images(dataset, window.scope == Window::Scope::open
                                                ? Window{.scope = Window::Scope::each_own}
                                                : window);
              verify_images(dataset, images.get(), threads, verdict);
            },
            "Download or import the pictures again.");
        report_leftovers(
            find_leftovers(data, dataset, images.get(), graph != nullptr ? graph->source() : ""),
            verdict);
      },
      kMend);
  return verdict;
}

}  // namespace causalgan
