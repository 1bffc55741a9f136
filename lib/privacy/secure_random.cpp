#include "causalgan/privacy/secure_random.h"
#include <sodium.h>
#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <limits>
#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"

namespace causalgan {
namespace {

/// Presents the noise stream of one part of a batch as a random bit generator for Boost.Random.
class NoiseBits {
 public:
  using result_type = std::uint64_t;  // NOLINT(readability-identifier-naming)
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  NoiseBits(const SecureKey& key, std::uint64_t batch, std::uint32_t part)
      : key_(key), batch_(batch), block_(std::uint64_t{part} << 32U) {}

  result_type operator()() {
    if (used_ == words_.size()) {
      key_.fill(SecureKey::Use::noise, batch_, block_, std::as_writable_bytes(std::span(words_)));
      block_ += sizeof(words_) / 64;
      used_ = 0;
    }
    return words_[used_++];
  }

 private:
  const SecureKey& key_;
  std::uint64_t batch_;
  std::uint64_t block_;
  std::array<result_type, 512> words_{};
  std::size_t used_ = words_.size();
};

}  // namespace

SecureKey::SecureKey() {
  if (sodium_init() < 0) throw RunError("the system has no source of secure random numbers");
}

SecureKey SecureKey::fresh() {
  SecureKey key;
  crypto_stream_chacha20_keygen(key.key_.data());
  return key;
}

SecureKey SecureKey::from_seed(std::uint64_t seed, std::string_view stage) {
  return from_bytes(hash_hex(fmt::format("{} {}", seed, stage)));
}

SecureKey SecureKey::from_bytes(std::string_view bytes) {
  SecureKey key;
  if (bytes.size() != key.key_.size()) {
    throw RunError("a key has {} bytes, not {}", key.key_.size(), bytes.size());
  }
  std::ranges::copy(bytes, key.key_.begin());
  return key;
}

void SecureKey::fill(Use use, std::uint64_t batch, std::uint64_t block,
                     std::span<std::byte> out) const {
  const std::uint64_t nonce = (batch << 8U) | static_cast<std::uint64_t>(use);
  std::ranges::fill(out, std::byte{0});
  auto* bytes = reinterpret_cast<unsigned char*>(out.data());
  crypto_stream_chacha20_xor_ic(bytes, bytes, out.size(),
                                reinterpret_cast<const unsigned char*>(&nonce), block, key_.data());
}

// Boost's normal distribution uses the ziggurat method, which does not cut off the tails.
void SecureKey::fill_normal(std::uint64_t batch, std::uint32_t part, std::span<double> out) const {
  NoiseBits bits(*this, batch, part);
  boost::random::normal_distribution<double> normal;
  for (double& value : out) value = normal(bits);
}

}  // namespace causalgan
