#include "causalgan/run/use/pair_folder.h"

#include <fmt/format.h>

#include "causalgan/core/encoding.h"
#include "causalgan/run/use/output.h"

namespace causalgan {
namespace {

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

PairSheet::PairSheet(std::string action)
    : panels_{{{"original", {}}, {std::move(action), {}}, {"difference", {}}}} {}

void PairSheet::add(const Image& original, const Image& counterfactual) {
  constexpr double kLongestSide = 256;
  if (panels_[0].images.empty()) {
    const double scale = std::min(kLongestSide / std::max(original.width, original.height), 1.0);
    const auto scaled = [&](int side) { return static_cast<int>(std::ceil(side * scale)); };
    framing_ = {.size = scaled(original.width),
                .channels = original.channels,
                .fit = Fit::pad,
                .image_height = scaled(original.height)};
  }
  panels_[0].images.push_back(frame_image(original, framing_));
  panels_[1].images.push_back(frame_image(counterfactual, framing_));
  panels_[2].images.push_back(difference_of(panels_[0].images.back(), panels_[1].images.back()));
}

PairFolder::PairFolder(fs::path folder, const std::string& header, std::string action, bool is_real)
    : folder_(std::move(folder)),
      table_("file_name," + header + '\n'),
      is_real_(is_real),
      sheet_(std::move(action)) {
  make_empty_folder(folder_);
}

void PairFolder::add(const Image& original, const Image& counterfactual,
                     const std::string& fields) {
  constexpr std::int64_t kOnSheet = 36;
  const auto write = [&](const char* kind, const std::string& png) {
    File(folder_ / fmt::format("{:06}-{}.png", rows_, kind), File::Mode::write).write(png);
  };
  const std::string unchanged = encode_png(original);
  write("original", unchanged);
  if (is_real_) write("reconstruction", unchanged);
  write("counterfactual", encode_png(counterfactual));
  write("difference", encode_png(difference_of(original, counterfactual)));
  if (rows_ < kOnSheet) sheet_.add(original, counterfactual);
  table_ += fmt::format("{:06}-counterfactual.png,{}\n", rows_++, fields);
}

void PairFolder::commit() {
  write_image(folder_ / "sheet.png", draw_grid(sheet_.panels()));
  write_file_atomically(folder_ / "metadata.csv", table_);
}

}  // namespace causalgan
