#pragma once

#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// Features that are chosen without a look at any real row.
struct FixedBasis {
  std::vector<Feature> features;
  int linear = 0;  ///< So many come first: a constant and the parents. The others are curves and
                   ///< products.
  std::vector<int> treatments = {};  ///< The features of parents that have causes themselves.
};

/// Scales the features to suit `simulated`, [rows, nodes], and gives each numeric parent so many
/// `knots`. Without knots, there are no products either.
FixedBasis fixed_basis(const Scm& scm, int node, std::span<const float> simulated, int knots);

/// Upper bounds of `linear`, and of the number of all features.
int most_linear_fixed_features(const Schema& schema, int node);
int most_fixed_features(const Schema& schema, int node);

}  // namespace causalgan
