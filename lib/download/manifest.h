#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace causalgan {

struct ManifestFile {
  std::string name;  ///< without a folder
  std::uint64_t bytes = 0;
  std::string sha256;  ///< in lower case
  std::vector<std::string> urls;
  bool extract = false;
};

/// What a dataset consists of, and where to get it.
struct Manifest {
  std::string name;
  std::string terms;
  std::vector<ManifestFile> files;

  std::uint64_t bytes() const;
};

/// `source` names the text in messages. Throws InputError.
Manifest parse_manifest(const std::string& text, const std::string& source);

std::vector<Manifest> built_in_manifests();

/// A built-in manifest by its name, or else a JSON file.
Manifest load_manifest(const std::string& name_or_path);

}  // namespace causalgan
