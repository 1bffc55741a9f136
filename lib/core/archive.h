#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "causalgan/core/files.h"

// A zip or tar file stands for a folder, so data.zip/a/0.png is the path of one of its members.
namespace causalgan {

/// Whether `name` has the extension of a zip or tar file.
bool is_archive_name(std::string_view name);

/// The members of a zip or tar file, which can be read in any order and on several threads.
class Archive {
 public:
  struct Member {
    std::uint64_t start = 0;  ///< the place of its header among the archive's bytes
    std::uint64_t size = 0;   ///< once it is unpacked
  };
  /// The members by their paths, which have single slashes and neither "." nor "..".
  using Members = std::map<std::string, Member, std::less<>>;

  /// Throws InputError if the file is damaged.
  explicit Archive(const fs::path& path);

  const fs::path& path() const { return path_; }
  const Members& members() const { return members_; }
  /// Throws InputError if the member is damaged or too large.
  std::string read(const Member& member) const;

 private:
  fs::path path_;
  std::unique_ptr<MappedFile> file_;
  Members members_;
};

/// A path that leads to an archive or into one.
struct PlaceInArchive {
  std::shared_ptr<const Archive> archive;
  std::string inner;  ///< It is empty for the archive itself.

  /// Returns null unless the place is a file.
  const Archive::Member* member() const;
  bool is_folder() const;
  /// Throws InputError, with the path, if the place is not a file or cannot be read.
  std::string read() const;
};

/// Returns nothing for a path that does not lead into an archive. With `or_itself`, the path of an
/// archive counts too. An archive stays open for later calls until its file changes.
std::optional<PlaceInArchive> find_in_archive(const fs::path& path, bool or_itself = false);

// In a build without libarchive, the next three throw InputError.

/// Lists the files of an archive. A link to one of them counts as that file.
Archive::Members list_members(std::string_view bytes);
std::string read_member(std::string_view bytes, const Archive::Member& member);
/// Undoes gzip, bzip2, xz or zstd, and hands the result to `use` a block at a time. It has the
/// limit of gunzip.
void decompress(std::string_view bytes, const std::function<void(std::string_view)>& use);

}  // namespace causalgan
