#include "causalgan/core/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/archive.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

std::string system_reason() {
  return std::generic_category().message(errno);
}

int open_flags(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY;
  return O_WRONLY | O_CREAT | (mode == File::Mode::append ? O_APPEND : O_TRUNC);
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// The nearest of `path` and its parents that exists.
fs::path existing_part(const fs::path& path) {
  fs::path part = fs::absolute(path.empty() ? "." : path);
  for (std::error_code absent; !fs::exists(part, absent) && part.has_relative_path();)
    part = part.parent_path();
  return part;
}

constexpr std::string_view kScratchPrefix = "causalgan-scratch-";

/// A mark for this machine. The temporary folder may be shared with others, whose locks on folders
/// cannot be seen here.
std::string this_machine() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return fmt::format("-{:08x}", crc32c(name.data()));
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

/// Returns -1 if the system cannot make such a file, or could not name it later.
int open_nameless(const fs::path& folder, fs::perms permissions) {
  const int descriptor =
      ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, static_cast<mode_t>(permissions));
  if (descriptor < 0 || ::access(path_of_descriptor(descriptor).c_str(), F_OK) == 0)
    return descriptor;
  ::close(descriptor);
  return -1;
}

int open_for_locking(const fs::path& folder) {
  return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

}  // namespace

void require_size_within(const fs::path& path, std::uint64_t most, std::string_view what) {
  std::error_code unknown;
  const auto place = find_in_archive(path);
  const Archive::Member* member = place ? place->member() : nullptr;
  const std::uint64_t size = member != nullptr ? member->size : fs::file_size(path, unknown);
  if (!unknown && size > most) {
    throw InputError("{} is larger than {}, the limit for {}", path.string(), format_bytes(most),
                     what);
  }
}

std::string read_file(const fs::path& path) {
  if (const auto place = find_in_archive(path)) return place->read();
  const File file(path, File::Mode::read);
  std::string bytes;
  std::error_code unknown;
  if (const auto size = fs::file_size(path, unknown); !unknown) bytes.reserve(size);
  std::array<char, 65536> block;
  while (true) {
    const ssize_t count = ::read(file.descriptor(), block.data(), block.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(block.data(), count);
    } else if (errno != EINTR) {
      throw InputError("cannot read {}: {}", path.string(), system_reason());
    }
  }
}

std::string read_text_file(const fs::path& path) {
  return decode_text(read_file(path), path.string());
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw InputError("cannot create the folder {}: {}", path.string(), error.message());
}

void require_writable(const fs::path& folder) {
  if (::access((existing_part(folder) / ".").c_str(), W_OK | X_OK) != 0)
    throw InputError("cannot create files in {}: {}", folder.string(), system_reason());
}

void require_free_space(const fs::path& folder, std::uint64_t bytes, std::string_view what,
                        std::string_view remedy) {
  std::error_code unknown;
  const std::uint64_t free = fs::space(existing_part(folder), unknown).available;
  if (unknown || bytes <= free) return;
  throw RunError("{} needs {}, but {} has only {} free. {}", what, format_bytes(bytes),
                 folder.string(), format_bytes(free), remedy);
}

std::vector<fs::path> visible_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX") entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

void make_empty_folder(const fs::path& path) {
  if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path))) {
    throw InputError("{} exists and is not an empty folder. Choose another, or remove it.",
                     path.string());
  }
  make_folder(path);
}

fs::path user_cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (fs::path own = variable("CAUSALGAN_CACHE"); !own.empty()) return own;
  if (const fs::path xdg = variable("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "causalgan";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache/causalgan";
  throw InputError("HOME is not set, so there is no cache folder. Name one with --cache-dir.");
}

void remove_abandoned_folders() {
  std::error_code ignored;
  for (fs::directory_iterator entry(fs::temp_directory_path(ignored), ignored);
       entry != fs::directory_iterator(); entry.increment(ignored)) {
    if (!entry->path().filename().native().starts_with(kScratchPrefix)) continue;
    const int lock = open_for_locking(entry->path());
    if (lock < 0) continue;
    if (struct stat status{}; ::fstat(lock, &status) == 0 && status.st_uid == ::geteuid() &&
                              entry->path().native().ends_with(this_machine()) &&
                              ::flock(lock, LOCK_EX | LOCK_NB) == 0)
      fs::remove_all(entry->path(), ignored);
    ::close(lock);
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (fs::temp_directory_path() / kScratchPrefix).string() + "XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw RunError("cannot create {}: {}", pattern, system_reason());
  }
  path_ = pattern;
  // Only a name that ends in the machine's mark can be taken for abandoned, so the folder gets that
  // once it is locked.
  lock_ = open_for_locking(path_);
  const std::string marked = pattern + this_machine();
  if (::flock(lock_, LOCK_EX | LOCK_NB) == 0 && !fs::exists(marked) &&
      ::rename(pattern.c_str(), marked.c_str()) == 0)
    path_ = marked;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  ::close(lock_);
}

File::File(const fs::path& path, Mode mode, fs::perms permissions)
    : path_(path),
      descriptor_(mode == Mode::draft ? open_nameless(folder_of(path), permissions) : -1),
      is_nameless_(descriptor_ >= 0) {
  if (is_nameless_) return;
  descriptor_ =
      ::open(path.c_str(), open_flags(mode) | O_CLOEXEC, static_cast<mode_t>(permissions));
  if (descriptor_ >= 0) return;
  if (mode == Mode::read) throw InputError("cannot read {}: {}", path.string(), system_reason());
  throw RunError("cannot write {}: {}", path.string(), system_reason());
}

File::~File() {
  ::close(descriptor_);
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR) {
      throw RunError("cannot write {}: {}", path_.string(), system_reason());
    }
  }
}

void File::sync() {
  // EINVAL only means that the file system cannot sync this file. Some cannot sync folders.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) {
    throw RunError("cannot write {}: {}", path_.string(), system_reason());
  }
}

void File::give_name() {
  if (!std::exchange(is_nameless_, false)) return;
  ::unlink(path_.c_str());
  if (::linkat(AT_FDCWD, path_of_descriptor(descriptor_).c_str(), AT_FDCWD, path_.c_str(),
               AT_SYMLINK_FOLLOW) != 0)
    throw RunError("cannot write {}: {}", path_.string(), system_reason());
}

bool File::read_at(std::uint64_t offset, std::span<std::uint8_t> out) const {
  return ::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)) ==
         std::ssize(out);
}

bool File::try_lock() {
  // Some cluster file systems have no locks at all. There the work goes ahead unguarded.
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

AtomicFile::AtomicFile(const fs::path& path, fs::perms permissions)
    : path_(path),
      temporary_(fmt::format("{}.{}.partial", path.string(), ::getpid())),
      file_(temporary_, File::Mode::draft, permissions) {}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::commit() {
  file_.sync();
  commit_without_sync();
  File(folder_of(path_), File::Mode::read).sync();
}

void AtomicFile::commit_without_sync() {
  file_.give_name();
  std::error_code error;
  fs::rename(temporary_, path_, error);
  if (error) throw RunError("cannot write {}: {}", path_.string(), error.message());
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

MappedFile::MappedFile(const fs::path& path) {
  if (const auto place = find_in_archive(path)) {
    copy_ = place->read();
    return;
  }
  const File file(path, File::Mode::read);
  const off_t size = ::lseek(file.descriptor(), 0, SEEK_END);
  if (size == 0) return;
  void* address = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) throw RunError("cannot map {}: {}", path.string(), system_reason());
  address_ = address;
  size_ = size;
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) ::munmap(address_, size_);
}

}  // namespace causalgan
