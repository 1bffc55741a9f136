#include "causalgan/core/unpacking.h"

#include <zlib.h>

#include <algorithm>
#include <functional>
#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/core/allocator.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

/// A file may hold several streams one after another, as bgzip and `cat` make them.
void for_each_gzip_block(std::string_view bytes, const std::function<void(std::string_view)>& use) {
  constexpr int kGzipOnly = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  std::string block(1U << 16U, '\0');
  const std::size_t packed = bytes.size();
  std::uint64_t size = 0;
  while (true) {
    const std::size_t offered = std::min<std::size_t>(bytes.size(), 1U << 30U);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError("it is damaged, or was cut short");
    bytes.remove_prefix(offered - stream.avail_in);
    const std::size_t count = block.size() - stream.avail_out;
    require_unpacks_within(size += count, most_unpacked_bytes(packed - bytes.size()));
    use(std::string_view(block).substr(0, count));
    if (status != Z_STREAM_END) continue;
    if (bytes.find_first_not_of('\0') == std::string_view::npos) return;
    inflateReset(&stream);
  }
}

}  // namespace

void require_unpacks_within(std::uint64_t size, std::uint64_t most) {
  if (size > most)
    throw InputError("it unpacks to more than {}, which is the limit", format_bytes(most));
}

void require_room_to_unpack(std::uint64_t size, std::uint64_t most) {
  constexpr std::uint64_t kSurelyFits = 100'000'000;
  require_unpacks_within(size, most);
  if (size <= kSurelyFits || size <= usable_memory()) return;
  throw InputError("it unpacks to {}, but only {} of memory can be had here", format_bytes(size),
                   format_bytes(usable_memory()));
}

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

std::string gunzip(std::string_view bytes) {
  // The size is counted first, so that a file beyond the limit costs no memory.
  std::uint64_t size = 0;
  for_each_gzip_block(bytes, [&](std::string_view block) { size += block.size(); });
  require_room_to_unpack(size, most_unpacked_bytes(bytes.size()));
  std::string plain;
  plain.reserve(size);
  for_each_gzip_block(bytes, [&](std::string_view block) { plain += block; });
  return plain;
}

}  // namespace causalgan
