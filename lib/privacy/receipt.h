#pragma once

#include "causalgan/privacy/ledger.h"

// A *receipt* is a short text that says what some weights have cost. It is saved in their file, so
// that a ledger which is too old, or is another run's, cannot speak for them.
namespace causalgan {

/// The receipt's name in the metadata of a safetensors file.
inline constexpr const char* kReceiptKey = "privacy";

/// The receipt for weights that have cost all that `ledger` has charged.
std::string receipt_of(const Ledger& ledger);

/// Whether the statement of `ledger` is true of weights that have this receipt. It is false for a
/// text that is no receipt.
bool covers(const Ledger& ledger, const std::string& receipt);

}  // namespace causalgan
