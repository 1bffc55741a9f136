#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "privacy/dp_sgd.h"

namespace causalgan {

/// The real rows of one update.
struct RealBatch {
  std::int64_t number = 0;  ///< from 1
  std::vector<std::int64_t> rows;
  std::vector<std::uint64_t> keys;  ///< in a private plan: the secret of each row's random values
};

/// Decides which real rows each step reads.
///
/// An epoch is a fresh shuffle that uses every row once; its last batch holds what is left. The
/// batch is a function of the seed and the step, so resuming needs no saved position.
///
/// A private plan takes each *unit*, a row or a group, with a fixed probability, and then one row
/// of each group. Whether a unit is taken, and its random values, depend on no other unit.
class BatchPlan {
 public:
  /// Throws InputError unless both sizes are positive.
  BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed);

  /// A private plan, whose batches have `batch_size` rows on average, or all units. `groups` has
  /// each row's group, numbered from 0 without gaps, or is empty.
  BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed, const DpSgd& privacy,
            std::span<const std::uint32_t> groups = {});

  /// Null unless the plan is private.
  const DpSgd* privacy() const { return privacy_ ? &*privacy_ : nullptr; }
  /// What a sum over a batch is divided by. In a private plan it never depends on the batch.
  std::int64_t divisor(const RealBatch& batch) const;

  std::uint64_t seed() const { return seed_; }
  std::int64_t steps_per_epoch() const { return (rows_ + batch_size_ - 1) / batch_size_; }

  /// How many rows a step generates: always a full batch, however few real rows it reads.
  std::int64_t generated_rows() const { return batch_size_; }

  /// Replaces `rows` with the dataset rows of `step`, which counts from 1.
  void real_rows(std::int64_t step, std::vector<std::int64_t>& rows) const;
  /// The same with their keys.
  void draw(std::int64_t number, RealBatch& batch) const;

 private:
  std::int64_t units() const { return members_ ? std::ssize(*members_) : rows_; }
  void sample_units(const SecureKey& key, RealBatch& batch) const;

  std::int64_t rows_;
  std::int64_t batch_size_;
  std::uint64_t seed_;
  std::optional<DpSgd> privacy_;
  std::shared_ptr<const std::vector<std::vector<std::int64_t>>> members_;  // of each group
};

/// A unit's chance to be in a private batch.
double sample_rate(std::int64_t batch_size, std::int64_t units);

}  // namespace causalgan
