#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace causalgan {

/// The most bytes that a table or a picture may unpack to, if its compressed file has `packed`
/// bytes. Real files stay far below it, and a small file cannot use up time or memory.
constexpr std::uint64_t most_unpacked_bytes(std::uint64_t packed) {
  return 250'000'000 + 100 * packed;
}

/// Throws InputError if `size` is beyond `most`, or beyond the memory that this process may use.
void require_room_to_unpack(std::uint64_t size, std::uint64_t most);

/// The same for bytes that are not held in memory.
void require_unpacks_within(std::uint64_t size, std::uint64_t most);

bool is_gzip(std::string_view bytes);

/// Throws InputError if the bytes are damaged, or as soon as those read so far have unpacked to
/// more than most_unpacked_bytes allows.
std::string gunzip(std::string_view bytes);

}  // namespace causalgan
