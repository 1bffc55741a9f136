#include "causalgan/run/plan/private_count.h"

#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/privacy/release.h"
#include "causalgan/run/plan/privacy_plan.h"

namespace causalgan {
namespace {

std::int64_t kept_count(const RunOptions& options, double present, const RunFolder& folder) {
  const Ledger ledger = read_ledger(folder);
  const Charge* charge = ledger.open_charge(kCountCharge);
  const double slack = charge != nullptr ? 8 * charge->mechanism.noise + 0.5 : 0;
  const double excess = present - static_cast<double>(ledger.units);
  // Revision 2 counted the rows that it left out too.
  if (excess > slack || (excess < -slack && options.privacy.revision != 2)) {
    throw InputError(
        "cannot resume {}: the data's row count has changed. Undo that, or start a new run with "
        "another --out.",
        folder.path.string());
  }
  return ledger.units;
}

std::int64_t noisy_count(const RunOptions& options, double present) {
  const std::optional<std::uint64_t>& seed = options.privacy.insecure_seed;
  const double noise = noise_of_count(options);
  if (noise > 0) {
    Release(seed ? SecureKey::from_seed(*seed, kCountCharge) : SecureKey::fresh(), noise)
        .add_noise({&present, 1}, /*sensitivity=*/1, /*share=*/1);
  }
  return std::llround(std::max({present, noise, 1.0}));
}

}  // namespace

double noise_of_count(const RunOptions& options) {
  const PrivacyOptions& privacy = options.privacy;
  if (!privacy.adds_noise()) return 0;
  const double of_scm = privacy.epsilon * (options.images ? privacy.scm_share : 1);
  const double noise = privacy.epsilon > 0
                           ? std::max({40 / privacy.epsilon, 12 / of_scm, 4 / std::sqrt(of_scm)})
                           : std::min(20 * privacy.noise, 100.0);
  return std::min(std::ceil(10 * noise) / 10, kMostNoise);
}

std::int64_t public_units(const RunOptions& options, const LoadedData& data,
                          const RunFolder* resumed, const Ranks& ranks) {
  const auto present = static_cast<double>(data.groups.empty() ? data.labels.rows()
                                                               : std::ranges::max(data.groups) + 1);
  const std::int64_t units = !ranks.leads()       ? 0
                             : resumed != nullptr ? kept_count(options, present, *resumed)
                                                  : noisy_count(options, present);
  return std::stoll(ranks.broadcast(std::to_string(units)));
}

}  // namespace causalgan
