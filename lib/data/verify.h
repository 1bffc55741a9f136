#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/causal_graph.h"

namespace causalgan {

struct Problem {
  std::string what;
  std::string remedy;
};

struct Verdict {
  std::int64_t rows = 0;
  std::int64_t images = 0;  ///< that decode
  std::vector<Problem> problems;
};

/// Reads every row and decodes every picture. With a `graph`, it also reads its nodes' values.
/// Throws InputError only if the data does not exist.
Verdict verify_dataset(const std::string& data, const CausalGraph* graph, int threads);

}  // namespace causalgan
