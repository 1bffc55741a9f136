#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <vector>

#include "causalgan/causalgan.h"
#include "causalgan/core/archive.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/core/unpacking.h"
#include "causalgan/core/zip.h"

namespace causalgan {
namespace {

constexpr std::string_view kZipHeaderMark = "PK\3\4";

/// Reads an archive that is in memory, one member after another.
class MemberReader {
 public:
  /// Each of the `supports` switches on one of libarchive's formats or filters.
  MemberReader(std::string_view bytes, std::initializer_list<int (*)(archive*)> supports) {
    for (const auto support : supports) support(archive_.get());
    if (archive_read_open_memory(archive_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) fail();
  }

  bool next() {
    // libarchive converts names to the thread's locale, and in "C" it fails on any accent.
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    auto* const outer = uselocale(utf8);
    const int status = archive_read_next_header(archive_.get(), &entry_);
    const char* name =
        status == ARCHIVE_OK || status == ARCHIVE_WARN ? archive_entry_pathname(entry_) : nullptr;
    name_ = name != nullptr ? name : "";
    uselocale(outer);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) fail();
    return status != ARCHIVE_EOF;
  }

  archive* get() const { return archive_.get(); }
  archive_entry* entry() const { return entry_; }
  const std::string& name() const { return name_; }
  std::uint64_t stated_size() const { return archive_entry_size(entry_); }

  /// Fills `out` as far as the member goes, and returns the part that was filled.
  std::string_view read_some(std::span<char> out) const {
    const la_ssize_t count = archive_read_data(archive_.get(), out.data(), out.size());
    if (count < 0) fail();
    return {out.data(), static_cast<std::size_t>(count)};
  }

  /// Memory is filled only as the bytes come, so a header that lies costs none.
  std::string read_all(std::uint64_t size) const {
    if (archive_entry_is_encrypted(entry_) != 0)
      throw InputError("it is encrypted. Unpack it first.");
    std::string content;
    content.reserve(size);
    std::vector<char> block(std::min<std::uint64_t>(size + 1, 1U << 16U));
    for (std::string_view part; !(part = read_some(block)).empty(); content += part) {
      if (content.size() + part.size() > size)
        throw InputError("it is damaged (a file in it is longer than its header says)");
    }
    return content;
  }

 private:
  [[noreturn]] void fail() const {
    const char* reason = archive_error_string(archive_.get());
    throw InputError("it is damaged, or was cut short ({})",
                     trim(reason != nullptr ? reason : "not an archive"));
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  archive_entry* entry_ = nullptr;
  std::string name_;
};

/// Returns an empty text for a name that leaves the archive.
std::string member_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  const fs::path path = fs::path(name).relative_path().lexically_normal();
  return path.empty() || *path.begin() == ".." || path == "." ? "" : path.string();
}

/// libarchive tells only where the data of a zip file's member starts. Its header is the one that
/// ends there.
std::uint64_t zip_header_before(std::string_view bytes, std::uint64_t data) {
  constexpr std::size_t kFixedPart = 30;
  const auto length_at = [&](std::size_t at) -> std::size_t {
    return static_cast<std::uint8_t>(bytes[at]) + 256 * static_cast<std::uint8_t>(bytes[at + 1]);
  };
  for (std::size_t length = kFixedPart;
       data <= bytes.size() && length <= std::min<std::size_t>(data, kFixedPart + (1U << 17U));
       ++length) {
    const std::size_t at = data - length;
    if (bytes.substr(at).starts_with(kZipHeaderMark) &&
        kFixedPart + length_at(at + 26) + length_at(at + 28) == length)
      return at;
  }
  throw InputError("it is damaged (a file in it has no header)");
}

}  // namespace

std::map<std::string, std::string> read_zip(
    std::string_view bytes, const std::function<bool(const std::string&)>& is_wanted,
    std::uint64_t most_bytes) {
  std::uint64_t total = 0;
  for (MemberReader zip(bytes, {archive_read_support_format_zip_seekable}); zip.next();) {
    if (!is_wanted(zip.name())) continue;
    require_unpacks_within(zip.stated_size(), most_bytes);
    require_room_to_unpack(total += zip.stated_size(), most_bytes);
  }
  std::map<std::string, std::string> members;
  for (MemberReader zip(bytes, {archive_read_support_format_zip_seekable}); zip.next();) {
    if (is_wanted(zip.name())) members[zip.name()] = zip.read_all(zip.stated_size());
  }
  return members;
}

Archive::Members list_members(std::string_view bytes) {
  Archive::Members members;
  std::map<std::string, std::string> links;
  MemberReader reader(bytes, {bytes.starts_with("PK") && !bytes.substr(0, 262).ends_with("ustar")
                                  ? archive_read_support_format_zip_seekable
                                  : archive_read_support_format_tar});
  while (reader.next()) {
    if (members.size() + links.size() >= kMostFiles)
      throw InputError("it holds more than {}, which is the limit", count_of(kMostFiles, "file"));
    const std::string path = member_path(reader.name());
    if (path.empty()) continue;
    if (const char* twin = archive_entry_hardlink(reader.entry())) {
      links[path] = member_path(twin);
    } else if (const char* target = archive_entry_symlink(reader.entry())) {
      if (*target != '/') links[path] = member_path(fs::path(path).parent_path() / target);
    } else if (archive_entry_filetype(reader.entry()) == AE_IFREG) {
      members[path] = {archive_format(reader.get()) == ARCHIVE_FORMAT_ZIP
                           ? zip_header_before(bytes, archive_filter_bytes(reader.get(), 0))
                           : archive_read_header_position(reader.get()),
                       reader.stated_size()};
    }
  }
  for (const auto& [path, target] : links) {
    if (const auto found = members.find(target); found != members.end())
      members[path] = found->second;
  }
  return members;
}

std::string read_member(std::string_view bytes, const Archive::Member& member) {
  require_room_to_unpack(member.size, most_unpacked_bytes(bytes.size()));
  bytes.remove_prefix(std::min<std::size_t>(member.start, bytes.size()));
  MemberReader reader(
      bytes, {bytes.starts_with(kZipHeaderMark) ? archive_read_support_format_zip_streamable
                                                : archive_read_support_format_tar});
  if (!reader.next()) throw InputError("it is damaged, or was cut short");
  return reader.read_all(member.size);
}

void decompress(std::string_view bytes, const std::function<void(std::string_view)>& use) {
  MemberReader reader(bytes, {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
                              archive_read_support_filter_xz, archive_read_support_filter_zstd,
                              archive_read_support_format_raw});
  if (!reader.next()) return;
  std::vector<char> block(1U << 20U);
  std::uint64_t size = 0;
  for (std::string_view part; !(part = reader.read_some(block)).empty(); use(part)) {
    require_unpacks_within(size += part.size(),
                           most_unpacked_bytes(archive_filter_bytes(reader.get(), -1)));
  }
}

}  // namespace causalgan
