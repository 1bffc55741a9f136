#include "causalgan/data/download/acquire.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/download/checksums.h"
#include "causalgan/data/download/extract.h"
#include "causalgan/data/download/http.h"

namespace causalgan {
namespace {

fs::path made_folder(const AcquireOptions& options, const Manifest& manifest) {
  fs::path folder =
      options.folder.empty() ? fs::path("data") / manifest.name : fs::path(options.folder);
  make_folder(folder);
  return folder;
}

/// A dataset's folder, locked so that no other process can fill it while this object lives.
class Destination {
 public:
  Destination(const AcquireOptions& options, const Manifest& manifest)
      : folder_(made_folder(options, manifest)),
        lock_(folder_ / ".lock", File::Mode::append),
        most_unpacked_(static_cast<std::uint64_t>(options.most_unpacked_gb * 1e9)) {
    if (!lock_.try_lock()) throw InputError("another process is filling {}", folder_.string());
    if (!manifest.terms.empty()) log_info("terms: {}", manifest.terms);
  }

  const fs::path& folder() const { return folder_; }

  /// Whether the folder has this file with the right size and checksum. A wrong file under its name
  /// is moved aside.
  bool holds(const ManifestFile& file) const {
    const fs::path path = folder_ / file.name;
    if (!fs::exists(path)) return false;
    const std::string difference = mismatch(path, file);
    if (difference.empty()) return true;
    fs::path aside = path.string() + ".mismatched";
    while (fs::exists(aside)) aside += '_';
    fs::rename(path, aside);
    log_warning("{} is not the right file: {}. It is now {}.", path.string(), difference,
                aside.filename().string());
    return false;
  }

  /// Records the checksum of a file that is in the folder and verified, and unpacks the file if the
  /// manifest says so.
  void adopt(const ManifestFile& file) const {
    record_checksum(folder_, file);
    if (file.extract) unpack(folder_ / file.name);
  }

  void unpack(const fs::path& archive) const { extract_archive(archive, folder_, most_unpacked_); }

  /// Copies `source` into the folder as `name`. If that name is taken, it keeps the existing file
  /// and returns false.
  bool copy_in(const fs::path& source, const fs::path& name) const {
    const fs::path target = folder_ / name;
    const MappedFile content(source);
    if (fs::exists(target)) {
      if (MappedFile(target).bytes() != content.bytes()) {
        log_warning("kept {}, which differs from {}. Delete it to get that one.", target.string(),
                    source.string());
      }
      return false;
    }
    make_folder(target.parent_path());
    AtomicFile file(target);
    file.write(content.bytes());
    file.commit_without_sync();
    return true;
  }

 private:
  fs::path folder_;
  File lock_;
  std::uint64_t most_unpacked_;
};

const ManifestFile* find_by_content(const Manifest& manifest, const fs::path& path) {
  const auto found = std::ranges::find_if(
      manifest.files, [&](const auto& file) { return mismatch(path, file).empty(); });
  return found == manifest.files.end() ? nullptr : &*found;
}

bool import_known(const Destination& destination, const fs::path& path, const ManifestFile& file) {
  log_info("{} is {}, with the right checksum", path.string(), file.name);
  const bool is_new = !destination.holds(file) && destination.copy_in(path, file.name);
  destination.adopt(file);
  return is_new;
}

bool import_file(const Destination& destination, const Manifest& manifest, const fs::path& path) {
  if (const ManifestFile* file = find_by_content(manifest, path))
    return import_known(destination, path, *file);
  if (const MappedFile content(path); looks_like_html(content.bytes())) {
    throw InputError("{} is {}. Fetch it again in a browser.", path.string(),
                     describe_page(content.bytes().substr(0, 1'000'000)));
  }
  const auto namesake =
      std::ranges::find(manifest.files, path.filename().string(), &ManifestFile::name);
  if (namesake != manifest.files.end()) {
    throw InputError(
        "{} is not {}'s own file: {}. Fetch it again, or to take it unverified, import its folder.",
        path.string(), manifest.name, mismatch(path, *namesake));
  }
  const std::string extension = to_lower(path.extension().string());
  const bool is_table = extension == ".csv" || extension == ".tsv" || extension == ".txt";
  if (!is_table && !is_archive(path)) {
    throw InputError("{} is neither one of {}'s files, nor a whole archive, nor a table",
                     path.string(), manifest.name);
  }
  log_warning("no checksum is known for {}, so it is taken as it is", path.string());
  if (is_table) return destination.copy_in(path, path.filename());
  destination.unpack(path);
  return true;
}

std::int64_t import_folder(const Destination& destination, const Manifest& manifest,
                           const fs::path& root) {
  std::set<fs::path> seen = {fs::canonical(destination.folder()), fs::canonical(root)};
  std::int64_t taken = 0;
  std::int64_t unverified = 0;
  // The walk skips folders in `seen`, because the destination may lie inside `root`, and links may
  // lead round in a circle.
  std::vector<fs::path> files;
  for (std::vector<fs::path> folders = {root}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    for (fs::path& entry : visible_entries(folder)) {
      if (fs::is_regular_file(entry)) {
        files.push_back(std::move(entry));
      } else if (fs::is_directory(entry) && seen.insert(fs::canonical(entry)).second) {
        folders.push_back(std::move(entry));
      }
    }
  }
  for (const fs::path& path : files) {
    if (const ManifestFile* file = find_by_content(manifest, path)) {
      taken += import_known(destination, path, *file) ? 1 : 0;
    } else if (path.filename() != "SHA256SUMS") {
      ++unverified;
      taken += destination.copy_in(path, path.lexically_relative(root)) ? 1 : 0;
    }
  }
  if (unverified > 0)
    log_info("took {} from {} without a checksum", count_of(unverified, "file"), root.string());
  return taken;
}

}  // namespace

Acquired download_dataset(const AcquireOptions& options) {
  Manifest manifest = load_manifest(options.dataset);
  if (!options.mirror.empty() && !options.mirror.starts_with("http://") &&
      !options.mirror.starts_with("https://")) {
    throw InputError(
        R"(--mirror "{}" must start with http:// or https://. For local files, use data import.)",
        options.mirror);
  }
  const Destination destination(options, manifest);
  Acquired acquired{destination.folder()};
  std::string report;
  std::string failed_names;
  for (ManifestFile& file : manifest.files) {
    if (!options.mirror.empty()) file.urls = {url_under(options.mirror, file.name)};
    if (destination.holds(file)) {
      log_info("{} is there already", file.name);
    } else if (const auto failures = fetch_file(file, destination.folder(), options.transfer);
               failures.empty()) {
      ++acquired.new_files;
    } else {
      report +=
          fmt::format("could not download {}:\n  {}\n", file.name, fmt::join(failures, "\n  "));
      failed_names += ' ' + shell_word(file.name);
      continue;
    }
    destination.adopt(file);
  }
  if (report.empty()) return acquired;
  throw RunError(
      "{}Run this again later, which goes on where it stopped. Or fetch by hand, and then run:\n"
      "  causalgan data import {}{} --to {}",
      report, shell_word(options.dataset), failed_names, shell_word(destination.folder().string()));
}

Acquired import_dataset(const AcquireOptions& options, const std::vector<std::string>& sources) {
  const Manifest manifest = load_manifest(options.dataset);
  for (const std::string& source : sources) {
    if (!fs::exists(source)) throw InputError("{} does not exist", source);
  }
  const Destination destination(options, manifest);
  Acquired acquired{destination.folder()};
  for (const std::string& source : sources) {
    if (fs::is_directory(source)) {
      acquired.new_files += import_folder(destination, manifest, source);
    } else if (import_file(destination, manifest, source)) {
      ++acquired.new_files;
    }
  }
  return acquired;
}

}  // namespace causalgan
