#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace causalgan {

struct ManifestFile {
  std::string name;  ///< a plain file name, without a folder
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

/// Parses a manifest's JSON. Throws InputError, with `source` as its name, if it is not valid.
Manifest parse_manifest(const std::string& text, const std::string& source);

std::vector<Manifest> built_in_manifests();

/// Returns the built-in manifest of that name, or else reads the JSON file at that path.
Manifest load_manifest(const std::string& name_or_path);

}  // namespace causalgan
