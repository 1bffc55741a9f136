#pragma once

#include "causalgan/privacy/ledger.h"
#include "causalgan/run/store/record.h"

namespace causalgan {

/// How far a run has trained, according to its newest checkpoint.
struct RunStatus {
  bool finished = false;
  std::string stage;
  std::int64_t step = 0;
  std::int64_t steps = 0;  ///< the number of steps planned for `stage`

  std::string describe() const;
};

/// Reads a run's status from its checkpoints. For a private run, pass its `ledger`, because the
/// budget can end a stage early.
RunStatus run_status(const RunFolder& folder, const RunRecord& record,
                     std::optional<Ledger> ledger);

}  // namespace causalgan
