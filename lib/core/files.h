#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

namespace fs = std::filesystem;

/// Reads a whole file, which may lie in an archive. Throws InputError with the system's reason if
/// it cannot be read.
std::string read_file(const fs::path& path);

/// Throws InputError if the file is larger than `most` bytes. `what` says what the limit is for.
void require_size_within(const fs::path& path, std::uint64_t most, std::string_view what);

/// Reads a whole file, and converts it to UTF-8 with decode_text.
std::string read_text_file(const fs::path& path);

/// Creates a folder and its parents. Throws InputError with the system's reason.
void make_folder(const fs::path& path);

/// Creates a folder like make_folder, but throws InputError if the path exists and is not an empty
/// folder.
void make_empty_folder(const fs::path& path);

/// Lists a folder's entries in sorted order, leaving out hidden files and the __MACOSX folder of
/// archives made on macOS.
std::vector<fs::path> visible_entries(const fs::path& folder);

/// Throws InputError unless this user could create files in the folder. It need not exist yet.
void require_writable(const fs::path& folder);

/// Throws RunError unless `bytes` fit on the folder's disk. The folder need not exist yet.
void require_free_space(const fs::path& folder, std::uint64_t bytes, std::string_view what,
                        std::string_view remedy);

/// Returns the first of these whose variable is set: $CAUSALGAN_CACHE, $XDG_CACHE_HOME/causalgan
/// and $HOME/.cache/causalgan.
fs::path user_cache_folder();

/// Deletes the TemporaryFolders that this user's killed processes have left.
void remove_abandoned_folders();

/// Creates a folder in the system's temporary folder, and deletes it when this object is destroyed.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  int lock_ = -1;  // It tells other processes that the folder is in use.
};

inline constexpr auto kForEveryone = static_cast<fs::perms>(0666);
inline constexpr auto kForOwnerAlone = fs::perms::owner_read | fs::perms::owner_write;

/// An open file that closes itself. Failures throw and name the path.
class File {
 public:
  enum class Mode {
    read,
    write,
    append,
    /// The file lies in the path's folder, but has no name until `give_name`, so a process that is
    /// killed leaves nothing. On a file system without such files, it has its name from the start.
    draft,
  };

  /// A file that is created gets those of the `permissions` that the umask allows.
  File(const fs::path& path, Mode mode, fs::perms permissions = kForEveryone);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  void write(std::string_view bytes);
  void sync();
  /// Gives a draft its path.
  void give_name();
  /// Fills `out` from the bytes at `offset`, and returns false if they cannot all be read. Several
  /// threads may call it at once.
  bool read_at(std::uint64_t offset, std::span<std::uint8_t> out) const;

  /// Takes an exclusive lock on the file, or returns false if the file is locked already. The lock
  /// is released when this object is destroyed or its process ends.
  bool try_lock();

  int descriptor() const { return descriptor_; }

 private:
  fs::path path_;
  int descriptor_ = -1;
  bool is_nameless_ = false;
};

/// Writes to a temporary file that `commit` renames to `path`, so the file appears whole or not at
/// all.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path, fs::perms permissions = kForEveryone);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void commit();
  /// Commits without waiting for the disk, so a power cut can damage the file. This is meant for
  /// many small files, which syncing would slow a hundredfold.
  void commit_without_sync();

 private:
  fs::path path_;
  fs::path temporary_;
  File file_;
};

void write_file_atomically(const fs::path& path, std::string_view bytes);

/// A read-only memory map of a whole file. One that lies in an archive is read into memory.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const {
    return address_ == nullptr ? copy_
                               : std::string_view(static_cast<const char*>(address_), size_);
  }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
  std::string copy_;
};

}  // namespace causalgan
