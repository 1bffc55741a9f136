#include "causalgan/core/ranks/cipher.h"

#include <sodium.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/ranks/mpi.h"

namespace causalgan {
namespace {

constexpr std::size_t kNonceBytes = crypto_secretbox_NONCEBYTES;
constexpr std::size_t kSealedKeyBytes = crypto_box_SEALBYTES + crypto_secretbox_KEYBYTES;

unsigned char* bytes_in(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}
const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

void require_success(int result) {
  if (result != 0)
    throw RunError("a message between the ranks could not be encrypted or decrypted");
}

}  // namespace

std::string agree_on_key(const Ranks& ranks) {
  require_success(sodium_init() < 0 ? 1 : 0);
  std::string open(crypto_box_PUBLICKEYBYTES, '\0');
  std::string secret(crypto_box_SECRETKEYBYTES, '\0');
  crypto_box_keypair(bytes_in(open), bytes_in(secret));
  std::string key(crypto_secretbox_KEYBYTES, '\0');
  crypto_secretbox_keygen(bytes_in(key));
  std::string sealed;
  for (const std::string& recipient : mpi::gather(open)) {
    if (!ranks.leads()) break;
    std::string one(kSealedKeyBytes, '\0');
    require_success(crypto_box_seal(bytes_in(one), bytes_of(key), key.size(), bytes_of(recipient)));
    sealed += one;
  }
  sealed = mpi::gather(sealed).front().substr(ranks.index * kSealedKeyBytes, kSealedKeyBytes);
  require_success(crypto_box_seal_open(bytes_in(key), bytes_of(sealed), sealed.size(),
                                       bytes_of(open), bytes_of(secret)));
  return key;
}

std::string encrypted(std::string_view text, const std::string& key) {
  std::string message(kNonceBytes + crypto_secretbox_MACBYTES + text.size(), '\0');
  randombytes_buf(message.data(), kNonceBytes);
  require_success(crypto_secretbox_easy(bytes_in(message) + kNonceBytes, bytes_of(text),
                                        text.size(), bytes_of(message), bytes_of(key)));
  return message;
}

std::string decrypted(std::string_view message, const std::string& key) {
  require_success(message.size() < kNonceBytes + crypto_secretbox_MACBYTES ? 1 : 0);
  std::string text(message.size() - kNonceBytes - crypto_secretbox_MACBYTES, '\0');
  require_success(crypto_secretbox_open_easy(bytes_in(text), bytes_of(message) + kNonceBytes,
                                             message.size() - kNonceBytes, bytes_of(message),
                                             bytes_of(key)));
  return text;
}

}  // namespace causalgan
