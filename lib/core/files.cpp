#include "core/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.h"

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

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(path, File::Mode::read);
  std::string bytes;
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
  std::string text = read_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw InputError("{} is UTF-16 text. Save it as UTF-8.", path.string());
  }
  if (text.find('\0') != std::string::npos) {
    throw InputError("{} is not a text file: it holds zero bytes.", path.string());
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

void make_folder(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) throw InputError("cannot create the folder {}: {}", path.string(), error.message());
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

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (fs::temp_directory_path() / "causalgan-XXXXXX").string();
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw RunError("cannot create {}: {}", pattern, system_reason());
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

File::File(const fs::path& path, Mode mode)
    : path_(path), descriptor_(::open(path.c_str(), open_flags(mode) | O_CLOEXEC, 0666)) {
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
  // EINVAL: this file system cannot sync, which some do not for folders.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) {
    throw RunError("cannot write {}: {}", path_.string(), system_reason());
  }
}

bool File::try_lock() {
  // Some cluster file systems have no locks at all. There the work goes ahead unguarded.
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

AtomicFile::AtomicFile(const fs::path& path)
    : path_(path),
      temporary_(fmt::format("{}.{}.partial", path.string(), ::getpid())),
      file_(temporary_, File::Mode::write) {}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::commit() {
  file_.sync();
  std::error_code error;
  fs::rename(temporary_, path_, error);
  if (error) throw RunError("cannot write {}: {}", path_.string(), error.message());
  File(folder_of(path_), File::Mode::read).sync();
}

void write_file_atomically(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

MappedFile::MappedFile(const fs::path& path) {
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
