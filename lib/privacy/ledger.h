#pragma once

#include <optional>
#include <string>
#include <vector>
#include "privacy/accountant.h"

namespace causalgan {

/// Noisy updates of one stage, with one setting.
struct Charge {
  std::string stage;
  Mechanism mechanism;
  double clip = 0;
};

/// All that a run has read of its data: the content of privacy.json.
struct Ledger {
  /// Throws InputError, which names `source`, unless `text` is a whole ledger.
  static Ledger parse(const std::string& text, const std::string& source);
  std::string to_json_text() const { return to_json_text(epsilon()); }
  /// The same, for a caller that has `epsilon()` already.
  std::string to_json_text(std::optional<double> spent) const;

  /// Those of the charges that have updates.
  std::vector<Mechanism> mechanisms() const;
  std::int64_t updates_of(const std::string& stage) const;
  /// A stage's last charge, to which its updates go; null if it has none.
  const Charge* open_charge(const std::string& stage) const;
  /// Adds to that charge, which must exist.
  void add_updates(const std::string& stage, std::int64_t updates);

  /// Nothing if a charge has no noise.
  std::optional<double> epsilon() const;
  /// Why there is no guarantee; empty if there is one.
  std::string flaw() const;
  /// "one row", or "all rows with the same patient".
  std::string unit() const;
  /// A sentence for whoever gets the run's output.
  std::string statement() const;

  std::string group_by;    ///< the column whose values are protected; empty for rows
  std::int64_t units = 0;  ///< rows or groups
  double delta = 0;
  double budget = 0;  ///< the most that epsilon may reach; 0 for no limit
  Accountant accountant = Accountant::prv;
  bool insecure_seed = false;
  std::vector<Charge> charges;

 private:
  std::string statement_for(std::optional<double> epsilon) const;
};

inline constexpr std::string_view kNotCovered =
    "This output is made from real rows, and the run's privacy guarantee does not cover it.";

/// Three digits, rounded up.
std::string format_epsilon(double epsilon);

}  // namespace causalgan
