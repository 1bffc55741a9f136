#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "causalgan/privacy/release.h"

namespace causalgan {

/// A release that keeps its rounds. It is inline, so that the audit needs no test library.
///
/// Later rounds depend on what earlier ones published. To compare two datasets, one release thus
/// *replays* another: it computes its own sums, but publishes the other's results.
class WatchedRelease final : public Release {
 public:
  struct Round {
    std::vector<double> exact;
    std::vector<double> published;
    double deviation;
  };

  /// `sabotage` multiplies the noise that is added, but not the noise that is claimed.
  WatchedRelease(const SecureKey& key, double noise, double sabotage = 1)
      : Release(key, noise), sabotage_(sabotage) {}
  explicit WatchedRelease(const WatchedRelease* replayed)
      : Release(SecureKey::from_seed(0, "unused"), replayed->noise()), replayed_(replayed) {}

  /// For a replay: how far its sums lie from the other's, squared, in units of the claimed noise.
  double squared_distance() const {
    return sum_over_values([](double own, double other, double /*published*/) {
      return (own - other) * (own - other);
    });
  }

  /// For a replay: the logarithm of how much likelier its data makes the results than the other's.
  double log_likelihood_ratio() const {
    return sum_over_values([](double own, double other, double published) {
      return (own - other) * (published - (own + other) / 2);
    });
  }

  std::vector<Round> rounds;

 private:
  void perturb(std::span<double> sums, double deviation) override {
    Round& round = rounds.emplace_back(Round{{sums.begin(), sums.end()}, {}, deviation});
    if (replayed_ == nullptr) {
      Release::perturb(sums, deviation * sabotage_);
    } else {
      const Round& other = replayed_->rounds.at(rounds.size() - 1);
      if (other.published.size() != sums.size() || other.deviation != deviation)
        throw std::logic_error("the data has changed a round's size or its noise");
      std::ranges::copy(other.published, sums.begin());
    }
    round.published.assign(sums.begin(), sums.end());
  }

  template <typename Term>
  double sum_over_values(const Term& term) const {
    double total = 0;
    for (std::size_t r = 0; r < replayed_->rounds.size(); ++r) {
      const auto& [exact, published, deviation] = rounds.at(r);
      for (std::size_t i = 0; i < exact.size(); ++i)
        total +=
            term(exact[i], replayed_->rounds[r].exact[i], published[i]) / deviation / deviation;
    }
    return total;
  }

  double sabotage_ = 1;
  const WatchedRelease* replayed_ = nullptr;
};

}  // namespace causalgan
