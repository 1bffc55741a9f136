#pragma once

#include <optional>
#include <vector>

#include "controller/controller.h"
#include "query/query.h"

namespace causalgan {

/// An endless stream of label rows that answer a query.
///
/// An intervention replaces its node's mechanism. Evidence is met by rejection, which is exact.
/// The rows depend on the seed alone, and not on how many are taken at a time.
class LabelSampler {
 public:
  /// `controller` must outlive this.
  LabelSampler(const Controller& controller, Query query, std::uint64_t seed);

  /// The next values, [rows, nodes]. Throws InputError if the evidence is too rare to find.
  std::vector<float> next(std::int64_t rows);

 private:
  void draw_candidates();

  const Controller& controller_;
  Query query_;
  std::uint64_t seed_;
  std::vector<std::optional<float>> interventions_;
  std::vector<float> waiting_;  // accepted, and not yet taken
  std::int64_t tried_ = 0;
  std::int64_t accepted_ = 0;
};

}  // namespace causalgan
