#include "causalgan/data/sources/npz.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/core/unpacking.h"
#include "causalgan/core/zip.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

struct NpzPart {
  const char* split;
  std::string images;
  std::string labels;
};

const std::vector<NpzPart>& npz_parts() {
  static const std::vector<NpzPart> parts = [] {
    std::vector<NpzPart> all = {{"", "images.npy", "labels.npy"}};
    for (const char* split : {"train", "val", "test"}) {
      all.push_back(
          {split, fmt::format("{}_images.npy", split), fmt::format("{}_labels.npy", split)});
      all.push_back({split, fmt::format("x_{}.npy", split), fmt::format("y_{}.npy", split)});
    }
    return all;
  }();
  return parts;
}

/// Unpacks the arrays of labels, and with `images`, those of images too.
std::map<std::string, std::string> unpack_arrays(const fs::path& path, bool images) {
  const auto is_wanted = [&](const std::string& name) {
    return std::ranges::any_of(npz_parts(), [&](const NpzPart& part) {
      return name == part.labels || (images && name == part.images);
    });
  };
  const MappedFile file(path);
  return read_zip(file.bytes(), is_wanted,
                  images ? kMostArrayBytes
                         : std::min(kMostLabelFileBytes, most_unpacked_bytes(file.bytes().size())));
}

NpyArray parse_rows(const std::string& name, const std::string& bytes) try {
  NpyArray array = parse_npy(bytes);
  if (array.shape.empty()) throw InputError("it is a single number");
  return array;
} catch (const InputError& error) {
  throw InputError("{}: {}", name, error.what());
}

std::string spell_sample(const NpyArray& array, std::int64_t index) {
  const double value = array.type.read(array.data, index);
  if (std::isnan(value)) return "";
  const bool is_single = array.type.kind == SampleType::Kind::real && array.type.bytes < 8;
  return is_single ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
}

}  // namespace

Table read_npz_table(const fs::path& path, Reading reading) try {
  const std::map<std::string, std::string> members = unpack_arrays(path, /*images=*/false);
  if (members.empty()) throw InputError("it has no array named train_labels, y_train or labels");
  TableBuilder table;
  for (const NpzPart& part : npz_parts()) {
    if (!members.contains(part.labels)) continue;
    const NpyArray labels = parse_rows(part.labels, members.at(part.labels));
    if (labels.shape.size() > 2) throw InputError("{} is not a table of labels", part.labels);
    const std::int64_t width = labels.shape.size() == 2 ? labels.shape[1] : 1;
    if (std::cmp_greater(labels.shape[0] * width, kMostCells))
      throw InputError("it has more than {}, which is the limit", count_of(kMostCells, "cell"));
    for (std::int64_t row = 0; row < labels.shape[0]; ++row) {
      table.add_row(table.rows() + 1);
      for (std::int64_t c = 0; c < width; ++c) {
        table.set(width == 1 ? "label" : fmt::format("label_{}", c),
                  spell_sample(labels, row * labels.strides.front() + c * labels.strides.back()));
      }
      if (*part.split != '\0') table.set("split", part.split);
    }
  }
  return std::move(table).finish(path.string(), reading);
} catch (const InputError& error) {
  throw InputError("cannot read {}: {}", path.string(), error.what());
}

NpzImages::NpzImages(const fs::path& path, const Window& window) try
    : window_(window), place_(fs::weakly_canonical(path).string()) {
  if (path.extension() == ".npy") {
    const NpyArray& images = parts_.emplace_back(parse_npy(mapped_.emplace(path).bytes()));
    if (images.shape.size() < 3) throw InputError("expected [rows, height, width(, channels)]");
    images[0].image(window);  // This checks the shape.
    rows_ = images.shape[0];
    return;
  }
  members_ = unpack_arrays(path, /*images=*/true);
  for (const NpzPart& part : npz_parts()) {
    if (members_.contains(part.labels) != members_.contains(part.images))
      throw InputError("it has only one of {} and {}", part.images, part.labels);
    if (!members_.contains(part.images)) continue;
    const NpyArray& images = parts_.emplace_back(parse_rows(part.images, members_.at(part.images)));
    const std::int64_t labelled = parse_rows(part.labels, members_.at(part.labels)).shape[0];
    if (images.shape[0] != labelled)
      throw InputError("{} has {} rows, but {} has {}", part.images, images.shape[0], part.labels,
                       labelled);
    images[0].image(window);  // This checks the shape.
    rows_ += labelled;
  }
} catch (const InputError& error) {
  throw InputError("cannot read {}: {}", path.string(), error.what());
}

std::string NpzImages::fingerprint() const {
  std::string hashes = mapped_ ? hash_hex(mapped_->bytes()) : "";
  for (const auto& [name, bytes] : members_) hashes += name + hash_hex(bytes);
  return hash_hex(hashes);
}

Image NpzImages::load(std::int64_t row) const {
  auto part = parts_.begin();
  for (; row >= part->shape[0]; ++part) row -= part->shape[0];
  Image image = (*part)[row].shaded(window_);
  apply_narrow_window(window_, image);
  return image;
}

}  // namespace causalgan
