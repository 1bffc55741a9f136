#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace causalgan {

/// The secret behind all random values of a private stage. They are ChaCha20's stream under it.
class SecureKey {
 public:
  /// Each has streams of its own.
  enum class Use : std::uint8_t { sampling = 1, unit = 2, noise = 3 };

  /// From the operating system.
  static SecureKey fresh();
  /// For tests: whoever knows the seed can take the noise out again.
  static SecureKey from_seed(std::uint64_t seed, std::string_view stage);
  /// These two are for sending it to the other ranks. It is never saved.
  static SecureKey from_bytes(std::string_view bytes);
  std::string bytes() const { return {key_.begin(), key_.end()}; }

  /// Fills `out` with a batch's stream, from its 64-byte `block` on.
  void fill(Use use, std::uint64_t batch, std::uint64_t block, std::span<std::byte> out) const;

  /// Fills `out` with standard normal values. Each `part` of a batch has its own.
  void fill_normal(std::uint64_t batch, std::uint32_t part, std::span<double> out) const;

 private:
  SecureKey();

  std::array<unsigned char, 32> key_{};
};

}  // namespace causalgan
