#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "causalgan/data/data_options.h"
#include "causalgan/data/images/image.h"
#include "causalgan/graph/causal_graph.h"

namespace causalgan {

struct Problem {
  std::string what;
  std::string remedy;
};

struct Verdict {
  std::int64_t rows = 0;
  std::int64_t images = 0;  ///< the number of images that could be decoded
  std::vector<Problem> problems;
};

/// Reads every row and decodes every image. With a `graph`, it also parses the values of the
/// graph's nodes. Problems are listed in the result; it throws InputError only if the data does not
/// exist.
Verdict verify_dataset(const std::string& data, const CausalGraph* graph, int threads,
                       const DataOptions& options = {}, const Window& window = {});

}  // namespace causalgan
