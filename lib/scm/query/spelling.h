#pragma once

#include "causalgan/data/tables/schema.h"

namespace causalgan {

/// Spells a continuous node's value for a message, in the data's units and however skewed the node
/// is. It uses the fewest digits that give the value exactly, or else the fewest, from three on,
/// that give a value from `low` up to but not including `high`.
std::string spell_within(const Variable& node, float value, float low, float high);

/// Spells a continuous node's value with the fewest digits that give it exactly.
inline std::string spell_exactly(const Variable& node, float value) {
  return spell_within(node, value, value, value);
}

}  // namespace causalgan
