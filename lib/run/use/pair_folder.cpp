#include "causalgan/run/use/pair_folder.h"

#include <fmt/format.h>

#include "causalgan/core/encoding.h"
#include "causalgan/run/use/output.h"

namespace causalgan {
namespace {

constexpr std::array kImageKinds = {"original", "reconstruction", "counterfactual", "difference"};

/// Returns an image of the difference `after` - `before`, which is mid-grey where nothing changes.
Image difference_of(const Image& before, Image after) {
  std::ranges::transform(after.pixels, before.pixels, after.pixels.begin(),
                         [](int a, int b) { return static_cast<std::uint8_t>((256 + a - b) / 2); });
  return after;
}

}  // namespace

std::vector<std::string> factual_column_names(const Schema& schema) {
  std::vector<std::string> names = variable_names(schema);
  for (const Variable& node : schema) {
    const std::string name = "factual_" + node.name;
    const bool is_taken = std::ranges::find(names, name) != names.end();
    names.push_back(is_taken ? unused_name(name, names) : name);
  }
  return {names.begin() + std::ssize(schema), names.end()};
}

PairFolder::PairFolder(fs::path folder, const std::string& header, std::string action)
    : folder_(std::move(folder)), table_("file_name," + header + '\n'), action_(std::move(action)) {
  make_empty_folder(folder_);
}

void PairFolder::add(const Image& original, const Image* reconstruction,
                     const Image& counterfactual, const std::string& fields) {
  constexpr std::int64_t kOnSheet = 36;
  const Image difference = difference_of(original, counterfactual);
  const std::array images = {&original, reconstruction, &counterfactual, &difference};
  for (std::size_t k = 0; k < images.size(); ++k) {
    if (images.at(k) == nullptr) continue;
    File(folder_ / fmt::format("{:06}-{}.png", rows_, kImageKinds.at(k)), File::Mode::write)
        .write(encode_png(*images.at(k)));
    if (rows_ < kOnSheet) sheet_.at(k).push_back(*images.at(k));
  }
  table_ += fmt::format("{:06}-counterfactual.png,{}\n", rows_++, fields);
}

void PairFolder::commit() {
  std::vector<Panel> panels;
  for (std::size_t k = 0; k < sheet_.size(); ++k) {
    const bool says_nothing = k == 1 && (sheet_[1].empty() || sheet_[1] == sheet_[0]);
    if (!says_nothing) panels.push_back({k == 2 ? action_ : kImageKinds.at(k), sheet_.at(k)});
  }
  write_image(folder_ / "sheet.png", draw_grid(panels));
  write_file_atomically(folder_ / "metadata.csv", table_);
}

}  // namespace causalgan
