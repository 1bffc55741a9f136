#pragma once

#include <array>

#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Two queries whose samples are worth setting side by side.
///
/// They are `given` and `do` of the value that says most about its node's parents, because that is
/// where observing and intervening differ most. If no discrete node has parents, the queries set
/// the first continuous node to a low and a high value.
std::array<Query, 2> example_queries(const Scm& scm);

}  // namespace causalgan
