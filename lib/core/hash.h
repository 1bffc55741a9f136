#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace causalgan {

/// The 128-bit BLAKE2b hash of `bytes`, in hex.
std::string hash_hex(std::string_view bytes);

/// The SHA-256 of `bytes`, in lower-case hex.
std::string sha256_hex(std::string_view bytes);

std::string base64(std::string_view bytes);

/// The CRC-32C (Castagnoli) checksum of `bytes`.
std::uint32_t crc32c(std::string_view bytes);

/// Views the memory of an array of numbers as bytes, without copying it.
template <typename T>
std::string_view as_chars(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace causalgan
