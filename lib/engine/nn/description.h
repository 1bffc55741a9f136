#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace causalgan {

/// What a step of a network computes, so that another framework can rebuild it. docs/formats.md
/// lists the operations.
struct Operation {
  std::string name;
  std::vector<std::string> parameters = {};  ///< the names of its tensors in the weights' file
  std::vector<double> settings = {};
  /// The values that it reads, which Network::describe fills in. Value 0 is the network's input,
  /// value 1 its condition, and value 2 + i the result of step i.
  std::vector<std::size_t> inputs = {};
};

}  // namespace causalgan
