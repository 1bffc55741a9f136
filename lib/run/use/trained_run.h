#pragma once

#include "controller/controller.h"
#include "gan/generator.h"
#include "privacy/ledger.h"
#include "query/query.h"
#include "run/store/record.h"

namespace causalgan {

/// All that can be asked of a run. It may still be training.
struct TrainedRun {
  RunFolder folder;
  RunRecord record;
  Controller controller;
  std::optional<Generator> generator;  ///< once the image stage has saved one
  std::optional<Ledger> ledger;        ///< of a private run; it covers these weights

  /// The generator. Throws InputError, with the remedy, if there is none.
  const Generator& pictures() const;

  /// Logs a warning for `used` mechanisms that `values`, [rows, nodes], take beyond the data. A
  /// private run and an export cannot know.
  void warn_of_gaps(std::span<const float> values, const std::vector<bool>& used) const;
  /// The same for a query, and also if its evidence is nearly impossible. Empty `wanted` means all
  /// nodes.
  void warn_about(const Query& query, std::span<const int> wanted = {}) const;
};

struct RunChoice {
  std::string folder;
  std::int64_t checkpoint =
      0;  ///< a step of the last stage that has begun; 0 for the newest weights
};

/// Reads generator.safetensors only `with_pictures`. Throws InputError if a file is missing or
/// damaged.
TrainedRun open_run(const RunChoice& choice, bool with_pictures = true);

}  // namespace causalgan
