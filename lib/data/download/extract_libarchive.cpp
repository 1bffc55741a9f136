#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/download/extract.h"

namespace causalgan {
namespace {

class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& path) : path_(path) {
    archive_read_support_filter_all(archive_);
    for (const auto support : {archive_read_support_format_zip, archive_read_support_format_tar,
                               archive_read_support_format_7zip, archive_read_support_format_raw}) {
      support(archive_);
    }
    opened_ = archive_read_open_filename(archive_, path.c_str(), 1U << 16U);
  }
  ArchiveReader(const ArchiveReader&) = delete;
  ArchiveReader& operator=(const ArchiveReader&) = delete;
  ~ArchiveReader() {
    archive_read_free(archive_);
    uselocale(outer_locale_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

  bool next() {
    check(opened_);
    const int status = archive_read_next_header(archive_, &entry_);
    if (status != ARCHIVE_WARN) check(status);
    return status != ARCHIVE_EOF;
  }

  /// Whether the input is a single file, perhaps compressed, rather than an archive.
  bool is_bare() const { return archive_format(archive_) == ARCHIVE_FORMAT_RAW; }
  bool is_folder() const { return archive_entry_filetype(entry_) == AE_IFDIR; }

  /// Returns the entry's path. Throws unless the entry is a plain file or folder, with a relative
  /// path that has no "..".
  fs::path checked_name() const {
    if (is_bare()) {
      if (archive_filter_count(archive_) < 2 || !path_.has_extension())
        refuse("it is no archive, or it was cut short");
      return path_.stem();
    }
    const char* text = archive_entry_pathname(entry_);
    if (text == nullptr) refuse("an entry's name cannot be read");
    fs::path name = text;
    if (name.is_absolute() || std::ranges::find(name, "..") != name.end()) {
      refuse(fmt::format(R"(its entry "{}" would land outside the folder)", text));
    }
    const bool is_file =
        archive_entry_filetype(entry_) == AE_IFREG && archive_entry_hardlink(entry_) == nullptr;
    if (!is_file && !is_folder())
      refuse(fmt::format(R"(its entry "{}" is a link or a device)", text));
    return name;
  }

  /// Passes the entry's bytes to `use` in blocks, and returns how many it read. It stops early once
  /// that number exceeds `most_bytes`.
  template <typename Use>
  std::uint64_t read(std::uint64_t most_bytes, const Use& use) {
    std::uint64_t total = 0;
    while (total <= most_bytes) {
      const la_ssize_t count = archive_read_data(archive_, block_.data(), block_.size());
      check(count);
      if (count == 0) break;
      total += count;
      use(std::string_view(block_.data(), count));
    }
    return total;
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw RunError("cannot unpack {}: {}", path_.string(), reason);
  }

 private:
  void check(la_ssize_t status) const {
    if (status >= 0) return;
    const char* reason = archive_error_string(archive_);
    refuse(reason == nullptr ? "it is damaged" : reason);
  }

  // libarchive converts names to the thread's locale, and in "C" it fails on any accent.
  locale_t utf8_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t outer_locale_ = uselocale(utf8_);
  fs::path path_;
  archive* archive_ = archive_read_new();
  archive_entry* entry_ = nullptr;
  int opened_ = ARCHIVE_OK;
  std::string block_ = std::string(1U << 16U, '\0');
};

struct Contents {
  std::int64_t new_files = 0;
  std::uint64_t new_bytes = 0;
  std::vector<std::string> changed;  // files that exist already, but with another size
};

/// Checks the archive, and counts what unpacking it would add. It reads every byte, because the
/// sizes that an archive states can be false.
Contents inspect(const fs::path& path, const fs::path& folder, std::uint64_t most_bytes) {
  constexpr std::uint64_t kEntryBytes = 512;  // added per entry, so empty ones count too
  const fs::path inside = fs::canonical(folder);
  ArchiveReader reader(path);
  Contents contents;
  std::set<fs::path> checked;
  for (std::uint64_t total = 0; reader.next();) {
    const fs::path name = reader.checked_name();
    const fs::path target = inside / name;
    if (checked.insert(target.parent_path()).second &&
        fs::weakly_canonical(target.parent_path()).lexically_relative(inside).begin()->string() ==
            "..") {
      reader.refuse(fmt::format("{} is a link that leads out of the folder",
                                (folder / name).parent_path().string()));
    }
    const std::uint64_t bytes = reader.read(most_bytes - total, [](std::string_view /*block*/) {});
    total += bytes + kEntryBytes;
    if (total > most_bytes) {
      reader.refuse(fmt::format("it holds more than {}. If you trust it, raise --max-unpacked-gb.",
                                format_bytes(most_bytes)));
    }
    if (reader.is_folder()) continue;
    if (!fs::exists(target)) {
      ++contents.new_files;
      contents.new_bytes += bytes;
    } else if (std::error_code other_kind; fs::file_size(target, other_kind) != bytes) {
      contents.changed.push_back(name.string());
    }
  }
  return contents;
}

}  // namespace

bool is_archive(const fs::path& path) {
  try {
    ArchiveReader reader(path);
    return reader.next() && !reader.is_bare();
  } catch (const RunError&) {
    return false;
  }
}

void extract_archive(const fs::path& path, const fs::path& folder, std::uint64_t most_bytes) {
  if (most_bytes == 0)
    most_bytes = std::max<std::uint64_t>(1'000'000'000, 20 * fs::file_size(path));
  const Contents contents = inspect(path, folder, most_bytes);
  if (!contents.changed.empty()) {
    log_warning("kept {} that {} has in another size: {}. Delete them to get the archive's.",
                count_of(std::ssize(contents.changed), "file"), path.filename().string(),
                list_some(contents.changed, 5));
  }
  if (contents.new_files == 0) return;
  require_free_space(folder, contents.new_bytes, "unpacking " + path.filename().string(),
                     "Free some, and run this again.");
  log_info("unpacking {} ({}) from {}", count_of(contents.new_files, "file"),
           format_bytes(contents.new_bytes), path.filename().string());
  for (ArchiveReader reader(path); reader.next();) {
    const fs::path target = folder / reader.checked_name();
    if (reader.is_folder() || fs::exists(target)) continue;
    make_folder(target.parent_path());
    AtomicFile file(target);
    reader.read(most_bytes, [&](std::string_view block) { file.write(block); });
    file.commit_without_sync();
  }
}

}  // namespace causalgan
