#pragma once

#include <optional>
#include "causalgan/privacy/accountant.h"

namespace causalgan {

/// The user's privacy options. A number that is 0 was not given.
struct PrivacyOptions {
  double epsilon = 0;  ///< the budget of both stages together
  double delta = 0;
  double noise = 0;  ///< the noise multiplier of both stages
  double clip = 0;   ///< the clipping norm of both stages
  /// The SCM's share of `epsilon`, if an image stage follows it.
  double scm_share = 0.3;
  Accountant accountant = Accountant::prv;
  std::optional<std::uint64_t> insecure_seed = std::nullopt;
  /// The rules that the run began under. From revision 2, all of its weights have a receipt. From
  /// revision 3, that names the run, its count of units has noise, and its holdout has a secret
  /// key.
  int revision = 3;

  /// Whether the program divides the budget, and so may spend some on statistics that are released
  /// once. A user who sets the noise gets only the noisy steps that they have reckoned with.
  bool plans_noise() const { return epsilon > 0 && noise == 0; }

  bool adds_noise() const { return epsilon > 0 || noise > 0; }
  /// Whether the run is private. Real rows then reach training only through clipped sums, and
  /// nothing else may read them.
  bool is_on() const { return adds_noise() || clip > 0; }
};

}  // namespace causalgan
