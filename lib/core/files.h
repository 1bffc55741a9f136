#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace causalgan {

namespace fs = std::filesystem;

/// The whole file. Throws InputError with the system's reason.
std::string read_file(const fs::path& path);

/// The same through decode_text.
std::string read_text_file(const fs::path& path);

/// Creates a folder and its parents. Throws InputError with the system's reason.
void make_folder(const fs::path& path);

/// The same for a folder that must not hold anything yet.
void make_empty_folder(const fs::path& path);

/// What a folder holds, sorted, without hidden files and macOS's leftovers.
std::vector<fs::path> visible_entries(const fs::path& folder);

/// Throws RunError unless `bytes` fit on the folder's disk.
void require_free_space(const fs::path& folder, std::uint64_t bytes, std::string_view what,
                        std::string_view remedy);

/// $CAUSALGAN_CACHE, else $XDG_CACHE_HOME/causalgan, else ~/.cache/causalgan.
fs::path user_cache_folder();

/// A new folder in the system's temporary one, which is deleted with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// An open file that closes itself. Failures throw and name the path.
class File {
 public:
  enum class Mode { read, write, append };

  File(const fs::path& path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  void write(std::string_view bytes);
  void sync();

  /// Takes an exclusive lock, or returns false. The lock ends with this object or its process.
  bool try_lock();

  int descriptor() const { return descriptor_; }

 private:
  fs::path path_;
  int descriptor_;
};

/// A file that appears under its name whole, on `commit`, or not at all.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void commit();
  /// For many small files, which syncing would slow a hundredfold. A power cut can damage them.
  void commit_without_sync();

 private:
  fs::path path_;
  fs::path temporary_;
  File file_;
};

void write_file_atomically(const fs::path& path, std::string_view bytes);

/// A read-only memory map of a whole file.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace causalgan
