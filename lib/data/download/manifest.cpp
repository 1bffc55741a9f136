#include "causalgan/data/download/manifest.h"

#include <nlohmann/json.hpp>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/json.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// Refuses a name that could lead out of the dataset's folder, or clash with the files that the
/// program keeps there.
void require_plain_name(const std::string& name) {
  const bool plain =
      !name.empty() && name.size() <= 200 && !name.starts_with('.') && !name.ends_with(".part") &&
      name != "SHA256SUMS" &&
      std::ranges::none_of(name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; });
  if (!plain) throw InputError(R"(the name "{}" is not a plain file name)", name);
}

ManifestFile file_from_json(const nlohmann::json& json) {
  ManifestFile file;
  file.name = json.at("name");
  require_plain_name(file.name);
  if (!json.at("bytes").is_number_unsigned()) {
    throw InputError(R"("bytes" of {} must be a whole number)", file.name);
  }
  file.bytes = json.at("bytes");
  file.sha256 = to_lower(json.at("sha256").get<std::string>());
  if (file.sha256.size() != 64 ||
      file.sha256.find_first_not_of("0123456789abcdef") != std::string::npos) {
    throw InputError(R"("sha256" of {} must be 64 hexadecimal digits)", file.name);
  }
  file.urls = json.value("urls", std::vector<std::string>());
  file.extract = json.value("extract", false);
  return file;
}

}  // namespace

std::uint64_t Manifest::bytes() const {
  std::uint64_t total = 0;
  for (const ManifestFile& file : files) total += file.bytes;
  return total;
}

Manifest parse_manifest(const std::string& text, const std::string& source) try {
  const auto json = nlohmann::json::parse(text, [](int depth, auto /*event*/, auto& /*value*/) {
    if (depth > kDeepestNesting)
      throw InputError("it nests deeper than {} levels", kDeepestNesting);
    return true;
  });
  Manifest manifest{json.at("name"), json.value("terms", ""), {}};
  require_plain_name(manifest.name);
  std::set<std::string> names;
  for (const auto& entry : json.at("files")) {
    const std::string& name = manifest.files.emplace_back(file_from_json(entry)).name;
    if (!names.insert(name).second) throw InputError("it lists {} twice", name);
  }
  if (names.empty()) throw InputError("it lists no file");
  return manifest;
} catch (const std::exception& error) {
  throw InputError("{} is not a valid manifest: {:.300}", source, plain_message(error));
}

std::vector<Manifest> built_in_manifests() {
  const std::map<std::string, std::string> texts = {
#include "embedded_manifests.inc"  // written by CMake from data/*.json
  };
  std::vector<Manifest> manifests;
  manifests.reserve(texts.size());
  for (const auto& [name, text] : texts) manifests.push_back(parse_manifest(text, name));
  return manifests;
}

Manifest load_manifest(const std::string& name_or_path) {
  std::vector<std::string> names;
  for (Manifest& manifest : built_in_manifests()) {
    if (manifest.name == to_lower(name_or_path)) return std::move(manifest);
    names.push_back(manifest.name);
  }
  if (!fs::is_regular_file(name_or_path)) {
    throw InputError(
        R"(the dataset "{}" is neither a manifest's file nor built in. Built in are: {})",
        name_or_path, list_some(names));
  }
  return parse_manifest(read_text_file(name_or_path), name_or_path);
}

}  // namespace causalgan
