#pragma once

#include "causalgan/data/tables/labels.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// Returns the sets of roots that go together in the data, each in order. A root with a declared
/// hidden cause is in none. `weights` has each row's sampling weight, or is empty.
///
/// Two roots go together if their quartiles or levels are dependent, or their ranks are correlated,
/// by more than chance gives any pair in 1 of 100 tables.
std::vector<std::vector<int>> find_related_roots(const Labels& data,
                                                 std::span<const float> weights = {});

/// The earlier roots that a related root leaves unread. It reads up to 12 that tell most about it,
/// with at most `most_features` together. Other nodes read all of their parents. `values` is [rows,
/// nodes].
std::vector<int> needless_parents(const Scm& scm, int node, std::span<const float> values,
                                  int most_features);

}  // namespace causalgan
