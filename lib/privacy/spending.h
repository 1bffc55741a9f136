#pragma once

#include "causalgan/core/files.h"
#include "causalgan/privacy/ledger.h"

namespace causalgan {

/// Charges a stage's steps to the ledger.
///
/// Steps are charged in blocks, and the ledger is saved, before the steps are taken. The file
/// therefore never shows less than was spent, whenever the process dies.
class Spending {
 public:
  /// `ledger` must outlive this object, and must have a charge for the stage. If `path` is empty,
  /// as it is on all ranks but the first, nothing is saved and no epsilon is computed.
  Spending(Ledger& ledger, fs::path path, std::string stage, std::int64_t updates_per_step);

  /// Returns the step at which a stage of `planned` steps ends, if it resumes after step `resumed`.
  /// Under a budget, steps that were charged but lost in a crash still count, so the stage ends
  /// that much earlier.
  std::int64_t last_step(std::int64_t resumed, std::int64_t planned) const;

  /// Makes sure that `step` is charged, by charging a new block if needed. Call it before each
  /// step.
  void pay(std::int64_t step, std::int64_t last_step);
  /// Removes from the ledger the steps that were charged in advance but will not be taken.
  void refund();

  /// Returns the epsilon of all that has been charged, including steps charged in advance.
  std::optional<double> epsilon() const { return epsilon_; }
  /// Returns the ledger without the steps that are charged in advance.
  Ledger taken() const;
  bool has_guarantee() const { return ledger_.flaw().empty(); }

 private:
  void add_steps(std::int64_t steps);

  Ledger& ledger_;
  fs::path path_;
  std::string stage_;
  std::int64_t updates_per_step_;
  std::int64_t paid_ahead_ = 0;
  std::optional<double> epsilon_;
};

}  // namespace causalgan
