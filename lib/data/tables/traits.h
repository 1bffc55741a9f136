#pragma once

#include <functional>

#include "causalgan/data/tables/schema.h"

namespace causalgan {

/// Whether a cause accounts for the values that lie outside a range, which are then no outliers.
using Explains = std::function<bool(Range)>;

/// Sets a continuous node's traits from its values, and measures its mean, scale and range without
/// the outliers that it finds. What `declared` states is taken as it is, and a node with a declared
/// range or declared traits has no outliers.
void infer_traits(Variable& node, const Declaration& declared, std::vector<double> numbers,
                  const Explains& explains = {});

/// Whether a continuous node's steps and its list of only values allow this value.
bool can_occur(const Variable& node, float value);

/// Gives a node its declared traits, and moves its range's ends onto whole steps. Throws InputError
/// for a point mass outside the range.
void adopt_traits(Variable& node, const ValueTraits& traits);

}  // namespace causalgan
