#include "causalgan/data/download/checksums.h"

#include <map>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr const char* kSumsFile = "SHA256SUMS";
constexpr std::size_t kDigits = 64;

/// Reads the folder's SHA256SUMS as a map from file name to checksum.
std::map<std::string, std::string> read_sums(const fs::path& folder) {
  std::map<std::string, std::string> sums;
  if (!fs::exists(folder / kSumsFile)) return sums;
  for (const std::string& line : split(read_text_file(folder / kSumsFile), '\n')) {
    if (line.size() > kDigits + 2)
      sums[line.substr(kDigits + 2)] = to_lower(line.substr(0, kDigits));
  }
  return sums;
}

bool is_archive_name(const std::string& name) {
  return name.ends_with(".zip") || name.ends_with(".7z") || name.ends_with(".tgz") ||
         name.find(".tar") != std::string::npos;
}

}  // namespace

std::string mismatch(const fs::path& path, const ManifestFile& file) {
  if (const std::uint64_t size = fs::file_size(path); size != file.bytes) {
    return fmt::format("it has {} bytes, not {}", fmt::group_digits(size),
                       fmt::group_digits(file.bytes));
  }
  const std::string sha256 = sha256_hex(MappedFile(path).bytes());
  return sha256 == file.sha256
             ? ""
             : fmt::format("its SHA-256 checksum is {}, not {}", sha256, file.sha256);
}

void record_checksum(const fs::path& folder, const ManifestFile& file) {
  std::map<std::string, std::string> sums = read_sums(folder);
  if (std::exchange(sums[file.name], file.sha256) == file.sha256) return;
  std::string text;
  for (const auto& [name, sum] : sums) text += fmt::format("{}  {}\n", sum, name);
  write_file_atomically(folder / kSumsFile, text);
}

std::int64_t verify_checksums(const fs::path& folder, std::vector<Problem>& problems) {
  std::int64_t matched = 0;
  for (const auto& [name, sum] : read_sums(folder)) {
    if (!fs::is_regular_file(folder / name)) {
      if (!is_archive_name(name))
        problems.push_back({name + " is missing", "Download or import it again."});
    } else if (sha256_hex(MappedFile(folder / name).bytes()) == sum) {
      ++matched;
    } else {
      problems.push_back(
          {fmt::format("{} does not have the checksum that {} lists", name, kSumsFile),
           "Download or import it again. If you changed it on purpose, delete its line there."});
    }
  }
  return matched;
}

}  // namespace causalgan
