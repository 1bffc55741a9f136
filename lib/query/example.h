#pragma once

#include <array>

#include "controller/controller.h"
#include "query/query.h"

namespace causalgan {

/// Two queries whose samples are worth setting side by side.
///
/// They are `given` and `do` of the value that says most about its node's parents, since that is
/// where the two differ. Where no discrete node has parents, they set the first continuous
/// node low and high.
std::array<Query, 2> example_queries(const Controller& controller);

}  // namespace causalgan
