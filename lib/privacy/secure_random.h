#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace causalgan {

/// The secret key behind all random values of a private stage, which are taken from ChaCha20's
/// stream under this key.
class SecureKey {
 public:
  /// What the random values are for. Each use has streams of its own.
  enum class Use : std::uint8_t { sampling = 1, unit = 2, noise = 3 };

  /// Draws a new key from the operating system's random source.
  static SecureKey fresh();
  /// Derives a key from a seed. This is only for tests, because whoever knows the seed can subtract
  /// the noise again.
  static SecureKey from_seed(std::uint64_t seed, std::string_view stage);
  /// `from_bytes` and `bytes` exist to send the key to the other ranks. The key is never saved.
  static SecureKey from_bytes(std::string_view bytes);
  std::string bytes() const { return {key_.begin(), key_.end()}; }

  /// Fills `out` from the stream of one use and one batch, starting at the 64-byte block number
  /// `block`.
  void fill(Use use, std::uint64_t batch, std::uint64_t block, std::span<std::byte> out) const;

  /// Fills `out` with standard normal values. Each `part` of a batch has a stream of its own.
  void fill_normal(std::uint64_t batch, std::uint32_t part, std::span<double> out) const;

 private:
  SecureKey();

  std::array<unsigned char, 32> key_{};
};

}  // namespace causalgan
