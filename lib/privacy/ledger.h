#pragma once

#include <optional>
#include <string>
#include <vector>
#include "causalgan/privacy/accountant.h"

namespace causalgan {

/// An entry of the ledger: the noisy updates that one stage made with one setting.
struct Charge {
  std::string stage;
  Mechanism mechanism;
  double clip = 0;

  /// Whether it is for the controller, and so goes with that to a run that borrows it.
  bool is_of_scm() const { return stage.starts_with("controller"); }
};

/// The record of all the privacy that a run has spent on its data. It is saved as privacy.json.
struct Ledger {
  /// Parses the content of privacy.json. Throws InputError, which names `source`, unless `text` is
  /// a complete ledger.
  static Ledger parse(const std::string& text, const std::string& source);
  std::string to_json_text() const { return to_json_text(epsilon()); }
  /// Formats the ledger as JSON without running the accountant again. `spent` must be the result of
  /// `epsilon()`.
  std::string to_json_text(std::optional<double> spent) const;

  /// Returns the mechanisms of the charges that have at least one update.
  std::vector<Mechanism> mechanisms() const;
  std::int64_t updates_of(const std::string& stage) const;
  /// Returns a stage's last charge, to which its new updates are added, or null if it has none.
  const Charge* open_charge(const std::string& stage) const;
  /// Adds `updates` to the stage's last charge, which must exist.
  void add_updates(const std::string& stage, std::int64_t updates);

  /// Returns the epsilon of all charges together, or nothing if a charge has no noise.
  std::optional<double> epsilon() const;
  /// Explains why the run has no privacy guarantee, or returns an empty string if it has one.
  std::string flaw() const;
  /// Describes what the guarantee protects, as "one row" or "all rows with the same patient".
  std::string unit() const;
  /// States the guarantee, or its absence, in a sentence for whoever receives the run's output.
  std::string statement() const;

  /// The column that defines the protected groups of rows. It is empty if single rows are
  /// protected.
  std::string group_by;
  std::int64_t units = 0;  ///< the number of protected rows or groups, with noise
  double delta = 0;
  double budget = 0;  ///< the most that epsilon may reach; 0 for no limit
  Accountant accountant = Accountant::prv;
  bool insecure_seed = false;
  std::vector<Charge> charges;
  /// A random name that ties the run's weights to this ledger. It is empty before format 3, and
  /// with an insecure seed, so that such runs repeat exactly.
  std::string run = {};

 private:
  std::string statement_for(std::optional<double> epsilon) const;
};

inline constexpr std::string_view kNotCovered =
    "This output is made from real rows, and the run's privacy guarantee does not cover it.";

/// Formats epsilon with three digits, rounding up so that it is never understated.
std::string format_epsilon(double epsilon);

}  // namespace causalgan
