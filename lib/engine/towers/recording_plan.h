#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>

namespace causalgan {

/// Identifies which recording a phase can replay. Phases of equal shape run the same operations on
/// tensors of the same sizes, on every tower.
struct StepShape {
  std::size_t phase = 0;
  int variant = 0;
  std::int64_t real_rows = 0;  ///< the number of real rows in the global batch

  auto operator<=>(const StepShape&) const = default;
};

/// Decides when the towers record a step.
class RecordingPlan {
 public:
  /// Notes that a phase of this shape is about to run, and says whether to record it first.
  bool is_due(const StepShape& shape);
  /// Stops all further recording. The first call logs a warning with `reason`.
  void give_up(std::string_view reason);

 private:
  std::map<StepShape, std::int64_t> runs_;
  std::set<std::int64_t> row_counts_;
  bool given_up_ = false;
};

}  // namespace causalgan
