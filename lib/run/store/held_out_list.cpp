#include "causalgan/run/store/held_out_list.h"

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image_files.h"

namespace causalgan {

void save_held_out_list(const RunFolder& folder, std::span<const std::string> names) {
  std::string text;
  for (const std::string& name : names) text += csv_field(name) + '\n';
  write_file_atomically(folder.held_out(), text);
}

std::optional<std::vector<bool>> rows_in_held_out_list(const RunFolder& folder,
                                                       const Dataset& dataset) {
  if (!fs::exists(folder.held_out())) return std::nullopt;
  const std::string source = folder.held_out().string();
  const std::string text = read_file(source);
  std::set<std::string> listed;
  for (RecordReader reader(text, ',', source); reader.next();)
    listed.insert(reader.fields().front());

  const Column names = read_file_names(dataset.table);
  std::vector<bool> held(names.cells.size());
  for (std::int64_t row = 0; row < std::ssize(held); ++row)
    held[row] = listed.contains(names.cell(row));
  for (const std::string& name : names.spellings) listed.erase(name);
  if (!listed.empty()) {
    log_warning("{} lacks {} that the run held out, such as {}", dataset.table.source(),
                count_of(std::ssize(listed), "picture"), *listed.begin());
  }
  return held;
}

bool needs_holdout_key(const RunOptions& options) {
  return options.privacy.is_on() && options.privacy.revision >= 3 && options.holdout > 0;
}

std::string read_holdout_key(const RunFolder& folder, const RunOptions& options) {
  if (!needs_holdout_key(options)) return "";
  if (!fs::exists(folder.holdout_key())) {
    throw InputError(
        "{} is missing, and only that secret tells which rows were held out. An export never has "
        "it.",
        folder.holdout_key().string());
  }
  return read_file(folder.holdout_key());
}

}  // namespace causalgan
