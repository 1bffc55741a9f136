#include "causalgan/data/parquet/shard.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/json.h"
#include "causalgan/core/text.h"
#include "causalgan/core/unpacking.h"

namespace causalgan {
namespace {

using ClassNames = std::map<std::string, std::vector<std::string>>;

/// Calls `work`, and adds the file's path to whatever the reader throws.
template <typename Work>
auto naming_file(const fs::path& path, const Work& work) try {
  return work();
} catch (const InputError& error) {
  throw InputError("cannot read {}: {}", path.string(), error.what());
} catch (const std::exception& error) {
  throw InputError("cannot read {}: it is damaged, or is not Parquet ({:.200})", path.string(),
                   error.what());
}

/// A feature is a ClassLabel, a list of features, or an object of features by their names.
void find_class_names(const nlohmann::ordered_json& feature, const std::string& name,
                      ClassNames& classes) {
  if (feature.is_array() && !feature.empty()) find_class_names(feature.front(), name, classes);
  if (!feature.is_object()) return;
  if (!feature.contains("_type")) {
    for (const auto& [key, inner] : feature.items())
      find_class_names(inner, name.empty() ? key : fmt::format("{}.{}", name, key), classes);
  } else if (feature.contains("feature")) {
    find_class_names(feature["feature"], name, classes);
  } else if (feature["_type"] == "ClassLabel" && feature.contains("names")) {
    classes[name] = feature["names"].get<std::vector<std::string>>();
  }
}

/// Hugging Face gives -1 to a row whose class is withheld.
std::string name_classes(std::string_view cell, const std::vector<std::string>& names) {
  std::string named;
  for (bool is_first = true; const std::string& item : split(cell, '|')) {
    if (!std::exchange(is_first, false)) named += '|';
    std::size_t number = names.size();
    std::from_chars(item.data(), item.data() + item.size(), number);
    if (item != "-1") named += number < names.size() ? names[number] : item;
  }
  return named;
}

}  // namespace

Shard::Shard(const fs::path& path) : path_(path), bytes_(path) {
  naming_file(path_, [&] {
    file_ = open_parquet(bytes_.bytes());
    for (const ParquetFile::Leaf& leaf : leaves())
      require_unpacks_within(leaf.bytes, most_unpacked_bytes(bytes_.bytes().size()));
    if (const std::string note = file_->note("huggingface"); !note.empty()) {
      const nlohmann::ordered_json::json_pointer features("/info/features");
      const nlohmann::ordered_json json = parse_json(note);
      if (json.contains(features)) find_class_names(json[features], "", classes_);
    }
  });
}

std::vector<std::string> Shard::names() const {
  std::vector<std::string> names;
  for (const ParquetFile::Leaf& leaf : leaves()) names.push_back(leaf.name);
  return names;
}

std::vector<std::string> Shard::image_leaves(std::span<const std::string> expected) const {
  std::vector<std::string> found;
  for (const ParquetFile::Leaf& leaf : leaves()) {
    const auto is_this = [&](const std::string& name) {
      return fold_name(name) == fold_name(leaf.name);
    };
    if (leaf.is_blob && !leaf.is_empty && std::ranges::none_of(expected, is_this))
      found.push_back(leaf.name);
  }
  return found;
}

void Shard::read_texts(int leaf, const std::function<void(std::string_view)>& use) const {
  const auto classes = classes_.find(leaves()[leaf].name);
  naming_file(path_, [&] {
    std::int64_t count = 0;
    file_->read_texts(leaf, [&](std::string_view cell) {
      if (++count > rows()) throw InputError("it is damaged (a column has too many rows)");
      classes == classes_.end() ? use(cell) : use(name_classes(cell, classes->second));
    });
    if (count < rows()) throw InputError("it is damaged (a column has too few rows)");
  });
}

std::string Shard::read_blob(const std::string& leaf, std::int64_t row) const {
  return naming_file(path_, [&] {
    const auto found = std::ranges::find(leaves(), leaf, &ParquetFile::Leaf::name);
    if (found == leaves().end() || !found->is_blob)
      throw InputError(R"(it has no pictures in a column "{}")", leaf);
    return file_->read_blob(static_cast<int>(found - leaves().begin()), row);
  });
}

}  // namespace causalgan
