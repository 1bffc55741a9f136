#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <vector>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/core/zip.h"

namespace causalgan {

std::map<std::string, std::string> read_zip(
    std::string_view bytes, const std::function<bool(const std::string&)>& is_wanted,
    std::uint64_t most_bytes) {
  const std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  const auto damaged = [&] {
    const char* reason = archive_error_string(zip.get());
    return InputError("it is damaged, or was cut short ({})",
                      trim(reason != nullptr ? reason : "not a zip file"));
  };
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_memory(zip.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
    throw damaged();

  std::map<std::string, std::string> members;
  std::vector<char> block(1U << 16U);
  std::uint64_t total = 0;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    if (status < ARCHIVE_WARN) throw damaged();
    const char* name = archive_entry_pathname(entry);
    if (name == nullptr || !is_wanted(name)) continue;
    std::string& content = members[name];
    while (const auto count = archive_read_data(zip.get(), block.data(), block.size())) {
      if (count < 0) throw damaged();
      total += count;
      if (total > most_bytes)
        throw InputError("it unpacks to more than {}, which is the limit",
                         format_bytes(most_bytes));
      content.append(block.data(), count);
    }
  }
  return members;
}

}  // namespace causalgan
