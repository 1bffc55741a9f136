#pragma once

#include <string>

#include "causalgan/core/ranks/ranks.h"

// Keeps the ranks' messages from whoever listens to the network.
namespace causalgan {

/// Rank 0 draws a key, and sends it to each rank sealed under that rank's new public key. All ranks
/// call this.
std::string agree_on_key(const Ranks& ranks);

/// These two use XSalsa20 and Poly1305. `decrypted` throws RunError if the message was changed.
std::string encrypted(std::string_view text, const std::string& key);
std::string decrypted(std::string_view message, const std::string& key);

}  // namespace causalgan
