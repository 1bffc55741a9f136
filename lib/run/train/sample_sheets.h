#pragma once

#include "causalgan/engine/loop/event_file.h"
#include "causalgan/engine/loop/loop.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/run/plan/plan.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Draws a run's images while its image stage trains.
///
/// A set of the paper's figures is drawn only if that keeps all drawing within a tenth of the
/// stage's time, or at its end, if the set takes no more than a few seconds.
class SampleSheets {
 public:
  /// All must outlive this. It draws with the weights that `generator` has at each call.
  SampleSheets(const RunPlan& plan, const Scm& scm, const Generator& generator);

  /// Samples from fixed noise, and the paper's figures if they are due. It warns of a collapse.
  void at_checkpoint(std::int64_t step);
  /// Returns the path of the sheet with `examples`. With `hurry`, that is the only one.
  fs::path at_end(std::int64_t step, std::span<const Query> examples, bool hurry);

 private:
  fs::path write_sheet(const std::string& name, std::string_view tag, std::int64_t step,
                       std::span<const Query> queries);
  void watch_variety(std::int64_t step);
  /// Returns false if they would take too long.
  bool write_set(std::int64_t step, Clock::duration allowance);

  const RunPlan& plan_;
  const Scm& scm_;
  const Generator& generator_;
  std::int64_t last_set_;                // its step
  std::optional<EventFile> events_;      // opened by the first sheet, and so on rank 0 alone
  std::optional<double> least_variety_;  // measured when it is first needed
  bool has_collapsed_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::duration spent_{};
  Clock::duration per_image_{};
};

}  // namespace causalgan
