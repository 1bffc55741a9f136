#pragma once

#include "core/files.h"
#include "privacy/ledger.h"

namespace causalgan {

/// Charges a stage's steps to the ledger.
///
/// Steps are paid for, and the ledger saved, in blocks before they are taken. So the file never
/// shows less than was spent, whenever the process dies.
class Spending {
 public:
  /// `ledger` must outlive this, and have a charge for the stage. With an empty `path`, as on all
  /// ranks but the first, nothing is saved and no epsilon computed.
  Spending(Ledger& ledger, fs::path path, std::string stage, std::int64_t updates_per_step);

  /// The step at which a stage of `planned` steps ends, if it goes on after step `resumed`.
  /// Under a budget, steps that were paid for and lost are not taken again.
  std::int64_t last_step(std::int64_t resumed, std::int64_t planned) const;

  /// Call it before each step.
  void pay(std::int64_t step, std::int64_t last_step);
  /// Takes back what was paid for steps that will not be taken.
  void refund();

  /// Of all that is paid for.
  std::optional<double> epsilon() const { return epsilon_; }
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
