#pragma once

#include "privacy/ledger.h"
#include "run/store/record.h"

namespace causalgan {

/// Where a run stands, by its newest checkpoint.
struct RunStatus {
  bool finished = false;
  std::string stage;
  std::int64_t step = 0;
  std::int64_t steps = 0;  ///< planned for that stage

  std::string describe() const;
};

/// `ledger` is the run's, if it is private.
RunStatus run_status(const RunFolder& folder, const RunRecord& record,
                     std::optional<Ledger> ledger);

}  // namespace causalgan
