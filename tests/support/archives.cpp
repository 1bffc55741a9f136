#include "support/archives.h"

#include <archive.h>
#include <archive_entry.h>

namespace causalgan {

std::string archive_of(const std::string& format, const std::map<std::string, std::string>& files) {
  std::string bytes(1U << 20U, '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_filter_by_ext(writer, ("a." + format).c_str());
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const auto& [name, content] : files) {
    const bool is_link = content.starts_with("->");
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_mode(entry, (is_link ? AE_IFLNK : AE_IFREG) | 0644U);
    archive_entry_set_size(entry, is_link ? 0 : std::ssize(content));
    if (is_link) archive_entry_set_symlink(entry, content.c_str() + 2);
    archive_write_header(writer, entry);
    if (!is_link) archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

}  // namespace causalgan
