#pragma once

#include <string>
#include <vector>

namespace causalgan {

/// The flags that refine an action.
struct ScenarioFlags {
  std::vector<std::string> before = {};  ///< evidence about the world without the action
  std::vector<std::string> kept = {};    ///< the names of nodes that the action must not move
  bool allows_unidentified = false;
};

}  // namespace causalgan
