#pragma once

#include <vector>

namespace causalgan {

/// Normal components that fit a list of numbers.
struct NormalMixture {
  struct Component {
    double weight;
    double mean;
    double deviation;
  };

  std::vector<Component> components;  ///< The heaviest comes first.
  /// How much better than one normal it fits, in nats, after a charge for its parameters.
  double gain = 0;
};

/// Fits mixtures of up to `most` components by EM from several fixed starts, and keeps the one with
/// the best Bayesian information criterion.
NormalMixture fit_normal_mixture(std::vector<double> numbers, int most);

}  // namespace causalgan
