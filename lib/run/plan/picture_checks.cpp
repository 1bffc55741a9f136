#include "causalgan/run/plan/picture_checks.h"

#include <unordered_map>
#include <unordered_set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/held_back.h"
#include "causalgan/data/images/image_files.h"
#include "causalgan/data/images/shade_scale.h"
#include "causalgan/data/screening.h"
#include "causalgan/run/options/defaults.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/run/store/covered_places.h"

namespace causalgan {

Survey survey_for_run(const Dataset& dataset, ImageSource& images, const RunOptions& options,
                      const Invocation& invocation) {
  if (!may_survey(options, dataset.layout)) return {};
  const fs::path cache = cache_folder(invocation);
  require_true_statements("--cache-dir", cache, std::nullopt);
  // Data that has gone, as that from Python does, leaves nothing behind when it is handed in again.
  const bool may_write = !invocation.dry_run && !dataset.options.are_borrowed;
  return survey_images(images, window_for(dataset.options, options.window),
                       {cache, may_write, invocation.threads});
}

void add_unlisted_images(const Dataset& dataset, ImageSource& images) {
  auto* files = dynamic_cast<ImageFiles*>(&images);
  if (files == nullptr) return;
  std::vector<std::string> paths = files->unlisted();
  if (dataset.options.reads_as_meant() && !paths.empty()) {
    const std::int64_t before = std::ssize(paths);
    if (const auto claimants = leave_out_claimed(dataset, paths); !claimants.empty()) {
      log_info("--missing model leaves out the {} named in {}",
               count_of(before - std::ssize(paths), "picture"), list_some(claimants));
    }
    if (!dataset.options.keeps_all_images) {
      const std::unordered_set<std::string> listed(files->paths().begin(), files->paths().end());
      paths.insert(paths.end(), files->paths().begin(), files->paths().end());
      leave_out_masks({}, paths, /*has_classes=*/false, dataset.table.reading());
      std::erase_if(paths, [&](const std::string& path) { return listed.contains(path); });
    }
  }
  files->add(paths);
}

void take_unlisted_rows(const Survey& survey, const std::vector<bool>& held, LoadedData& data) {
  const std::vector<std::int64_t> firsts = first_copies(survey);
  std::unordered_set<std::int64_t> held_images;
  for (std::size_t row = 0; row < held.size() && !firsts.empty(); ++row) {
    if (held[row]) held_images.insert(firsts[row]);
  }
  const std::int64_t before = std::ssize(data.rows);
  for (std::int64_t row = std::ssize(held); row < data.images->rows(); ++row) {
    if (firsts.empty() || !held_images.contains(firsts[row])) data.rows.push_back(row);
  }
  if (std::ssize(data.rows) == before) return;
  log_warning(
      "--missing model also trains on {} that the table does not name, such as {}. Move them to "
      "another folder to leave them out.",
      count_of(std::ssize(data.rows) - before, "picture"), data.images->name(data.rows[before]));
}

BadImages skip_blank_images(const Survey& survey, const RunOptions& options, LoadedData& data) {
  BadImages blank;
  const std::vector<bool> is_blank = find_blank_images(survey);
  for (std::int64_t row = 0; row < std::ssize(is_blank); ++row) {
    if (is_blank[row] && !options.dataset.keeps_all_images) blank[row] = data.images->name(row);
  }
  std::vector<std::string> names;
  for (const std::int64_t row : data.rows) {
    if (blank.contains(row)) names.push_back(blank[row]);
  }
  if (names.empty()) return blank;
  if (!options.skip_bad_images || names.size() == data.rows.size()) {
    throw InputError(
        "{} of {} {} blank, as placeholders are: {}. Leave their rows out with --skip-bad-images, "
        "or train on them with --keep-all-pictures.",
        names.size(), count_of(std::ssize(data.rows), "picture"), names.size() == 1 ? "is" : "are",
        list_some(names, 5));
  }
  std::erase_if(data.rows, [&](std::int64_t row) { return blank.contains(row); });
  log_warning("left out {} with a blank picture: {}", count_of(std::ssize(names), "row"),
              list_some(names, 5));
  return blank;
}

std::vector<std::string> describe_survey(const Survey& survey, const RunOptions& options,
                                         const LoadedData& data, std::int64_t moved) {
  std::vector<std::string> lines = describe_window(options.window, survey);
  if (survey.empty()) return lines;
  const std::vector<std::int64_t> firsts = first_copies(survey);
  std::unordered_map<std::int64_t, std::int64_t> seen;
  std::int64_t repeats = 0;
  std::string example;
  for (const std::int64_t row : data.rows) {
    const std::int64_t earlier = seen.try_emplace(firsts[row], row).first->second;
    if (earlier != row && repeats++ == 0)
      example = fmt::format("{} does {}", data.images->name(row), data.images->name(earlier));
  }
  if (repeats > 0) {
    lines.push_back(fmt::format("{} repeat{} an earlier row's picture, as {}",
                                count_of(repeats, "row"), repeats == 1 ? "s" : "", example));
  }
  if (moved > 0) {
    lines.push_back(fmt::format("{} changed sides, so that no picture both trains and is held out",
                                count_of(moved, "row")));
  }
  return lines;
}

}  // namespace causalgan
