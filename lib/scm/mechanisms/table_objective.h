#pragma once

#include "causalgan/engine/towers/objective.h"
#include "causalgan/scm/mechanisms/model.h"
#include "causalgan/scm/mechanisms/noisy_tables.h"

namespace causalgan {

/// Fits mechanisms to the counts of their families, by the likelihood of those counts. It reads no
/// row, so every step sees all of the counts, and the batch does not matter. It runs on the CPU.
///
/// Each combination of the parents weighs as the root of its count, and not as the count. That
/// leaves the best fit as it is where the network can reach it, and rare ones are fitted sooner.
class TableObjective final : public Objective {
 public:
  static constexpr std::int64_t kUsualSteps = 3000;

  /// `families` comes from estimate_families. A node without counts keeps its first weights.
  TableObjective(ScmModel model, CountTables families, std::uint64_t seed);

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override;
  /// The learning rate falls linearly to zero.
  double rate_factor(std::int64_t step, std::int64_t steps) const override {
    return static_cast<double>(steps - step + 1) / static_cast<double>(steps);
  }

  const ScmModel model;
  const CountTables families;
};

}  // namespace causalgan
