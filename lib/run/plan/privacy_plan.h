#pragma once

#include "causalgan/privacy/ledger.h"
#include "causalgan/run/store/record.h"

namespace causalgan {

/// How a private run will spend its budget.
struct PrivacyPlan {
  Ledger ledger;      ///< as it stands, with an open charge for each stage that is to come
  Ledger planned;     ///< as it will stand at the end
  std::string found;  ///< on rank 0: the text of the run's own ledger when this was planned
};

/// Noisy updates in each step of a stage.
std::int64_t updates_per_step(const RunOptions& options, const std::string& stage);

/// Throws InputError, with the remedy, for options that cannot go with the privacy asked for.
void require_private_options(const RunOptions& options, const Invocation& invocation);

/// Finds each stage's noise. Throws InputError if the budget cannot be kept.
///
/// `lender` holds the SCM, if that is borrowed. All ranks call it, and rank 0 reads the
/// files. `schema` is needed only if the options have nodes counted.
PrivacyPlan plan_privacy(const RunOptions& options, std::int64_t units, const RunFolder& folder,
                         bool resumes, const RunFolder& lender, const Ranks& ranks,
                         const Schema& schema = {});

/// Throws InputError if it is missing or damaged, or if any of the run's weights have cost privacy
/// that it does not show.
Ledger read_ledger(const RunFolder& folder);

}  // namespace causalgan
