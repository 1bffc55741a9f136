#pragma once

#include <optional>
#include "privacy/accountant.h"

namespace causalgan {

/// What the user asks of privacy. 0 leaves a number open.
struct PrivacyOptions {
  double epsilon = 0;  ///< the budget of both stages together
  double delta = 0;
  double noise = 0;               ///< of both stages
  double clip = 0;                ///< likewise
  double controller_share = 0.3;  ///< of `epsilon`, if images follow
  Accountant accountant = Accountant::prv;
  std::optional<std::uint64_t> insecure_seed = std::nullopt;

  bool adds_noise() const { return epsilon > 0 || noise > 0; }
  /// Whether rows are clipped, and nothing else may read them.
  bool is_on() const { return adds_noise() || clip > 0; }
};

}  // namespace causalgan
