#pragma once

#include <span>

#include "causalgan/privacy/secure_random.h"

namespace causalgan {

// The names under which the ledger charges for statistics that are released once.
inline constexpr const char* kCountCharge = "count";
inline constexpr const char* kBorrowedCountCharge = "controller.count";
inline constexpr const char* kTablesCharge = "controller.tables";
inline constexpr const char* kImagesCharge = "image.statistics";

/// Adds noise to sums over the data that are published once.
///
/// A release has several *rounds*, and each may depend on the noisy results of those before it. A
/// round takes a share of the release, and its noise is divided by the root of that share. While
/// the shares add up to at most 1, the rounds together are as private as one Gaussian mechanism
/// with the noise `noise` (Dong, Roth and Su 2022, on Gaussian differential privacy).
class Release {
 public:
  Release(const SecureKey& key, double noise) : key_(key), noise_(noise) {}
  Release(const Release&) = delete;
  Release& operator=(const Release&) = delete;
  virtual ~Release() = default;

  /// Adds a round's noise to `sums`, and returns its standard deviation. Adding one row must change
  /// `sums` by a Euclidean length of at most `sensitivity`. Throws std::logic_error if the shares
  /// would exceed 1.
  double add_noise(std::span<double> sums, double sensitivity, double share);

  double noise() const { return noise_; }

 protected:
  /// Turns exact sums into published ones. The audit overrides this to watch the rounds.
  virtual void perturb(std::span<double> sums, double deviation);

 private:
  SecureKey key_;
  double noise_;
  double spent_share_ = 0;
  std::uint64_t rounds_ = 0;
};

}  // namespace causalgan
