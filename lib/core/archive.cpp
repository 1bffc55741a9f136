#include "causalgan/core/archive.h"

#include <algorithm>
#include <mutex>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

bool is_compressed_tar_name(std::string_view name) {
  return has_ending(name, {".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"});
}

/// A tar file that is compressed as a whole can be read only from its start. This maps a plain
/// copy, whose file is deleted at once and vanishes with the map.
std::unique_ptr<MappedFile> map_decompressed(const MappedFile& packed) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "plain.tar";
  File plain(path, File::Mode::draft, kForOwnerAlone);
  decompress(packed.bytes(), [&](std::string_view block) { plain.write(block); });
  plain.give_name();
  return std::make_unique<MappedFile>(path);
}

std::shared_ptr<const Archive> open_archive(const fs::path& path) {
  struct Opened {
    fs::path path;
    std::uint64_t size;
    fs::file_time_type time;
    std::shared_ptr<const Archive> archive;
  };
  constexpr std::size_t kMostOpen = 4;
  static std::mutex mutex;
  static std::vector<Opened> opened;
  Opened wanted{fs::absolute(path), fs::file_size(path), fs::last_write_time(path), nullptr};
  const std::scoped_lock lock(mutex);
  for (const Opened& known : opened) {
    if (known.path == wanted.path && known.size == wanted.size && known.time == wanted.time)
      return known.archive;
  }
  wanted.archive = std::make_shared<Archive>(path);
  if (opened.size() == kMostOpen) opened.erase(opened.begin());
  return opened.emplace_back(std::move(wanted)).archive;
}

}  // namespace

bool is_archive_name(std::string_view name) {
  return has_ending(name, {".zip", ".tar"}) || is_compressed_tar_name(name);
}

Archive::Archive(const fs::path& path) : path_(path), file_(std::make_unique<MappedFile>(path)) {
  try {
    if (is_compressed_tar_name(path.native())) file_ = map_decompressed(*file_);
    members_ = list_members(file_->bytes());
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", path.string(), error.what());
  }
}

std::string Archive::read(const Member& member) const {
  return read_member(file_->bytes(), member);
}

const Archive::Member* PlaceInArchive::member() const {
  const auto found = archive->members().find(inner);
  return found == archive->members().end() ? nullptr : &found->second;
}

bool PlaceInArchive::is_folder() const {
  const auto next = archive->members().lower_bound(inner + '/');
  return inner.empty() ||
         (next != archive->members().end() && next->first.starts_with(inner + '/'));
}

std::string PlaceInArchive::read() const try {
  if (member() == nullptr) throw InputError("the archive has no such file");
  return archive->read(*member());
} catch (const InputError& error) {
  throw InputError("cannot read {}: {}", (archive->path() / inner).string(), error.what());
}

std::optional<PlaceInArchive> find_in_archive(const fs::path& path, bool or_itself) {
  const std::string_view text = path.native();
  for (std::size_t end = 0; end < text.size();) {
    end = std::min(text.find('/', end + 1), text.size());
    const std::string_view outer = text.substr(0, end);
    if (std::error_code absent; !is_archive_name(outer) || (end == text.size() && !or_itself) ||
                                !fs::is_regular_file(outer, absent))
      continue;
    std::string inner = fs::path(text.substr(end)).relative_path().lexically_normal().string();
    if (inner.ends_with('/') || inner == ".") inner.pop_back();
    return PlaceInArchive{open_archive(outer), std::move(inner)};
  }
  return std::nullopt;
}

}  // namespace causalgan
