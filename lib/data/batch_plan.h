#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "causalgan/privacy/dp_sgd.h"

namespace causalgan {

/// The real rows of one update.
struct RealBatch {
  std::int64_t number = 0;  ///< the batch's number in the plan, counting from 1
  std::vector<std::int64_t> rows;
  /// In a private plan, each row has a secret key from which its random values are drawn.
  std::vector<std::uint64_t> keys;
};

/// Decides which real rows each step reads.
///
/// An epoch is a fresh shuffle that uses every row once; its last batch holds what is left. The
/// batch is a function of the seed and the step, so resuming needs no saved position.
///
/// A private plan samples *units*, which are rows or groups of rows. It takes each unit with a
/// fixed probability, and then one row of each group that it took. Whether a unit is taken, and
/// which random values it gets, depends on no other unit.
class BatchPlan {
 public:
  /// Throws InputError unless both sizes are positive.
  BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed);

  /// Makes a private plan. Its batches have `batch_size` rows on average, or one row of every unit
  /// if there are fewer units than that. `groups` holds each row's group, numbered from 0 without
  /// gaps. If it is empty, each row is a unit.
  BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed, const DpSgd& privacy,
            std::span<const std::uint32_t> groups = {});

  /// Makes a private plan sample as if it had `count` units, so that their true number stays
  /// secret.
  void set_public_units(std::int64_t count) { public_units_ = count; }

  /// Returns the privacy settings, or null if the plan is not private.
  const DpSgd* privacy() const { return privacy_ ? &*privacy_ : nullptr; }
  /// Returns the number by which a sum over `batch` is divided to give a mean. A private plan uses
  /// the expected batch size, so the divisor never depends on the batch.
  std::int64_t divisor(const RealBatch& batch) const;

  std::uint64_t seed() const { return seed_; }
  std::int64_t steps_per_epoch() const { return (rows_ + batch_size_ - 1) / batch_size_; }

  /// How many rows a step generates: always a full batch, however few real rows it reads.
  std::int64_t generated_rows() const { return batch_size_; }

  /// Replaces `rows` with the dataset rows of `step`, which counts from 1.
  void real_rows(std::int64_t step, std::vector<std::int64_t>& rows) const;
  /// Fills `batch` with the rows of batch `number`, and in a private plan, with their keys.
  void draw(std::int64_t number, RealBatch& batch) const;

 private:
  std::int64_t present_units() const { return members_ ? std::ssize(*members_) : rows_; }
  std::int64_t units() const { return public_units_ > 0 ? public_units_ : present_units(); }
  void sample_units(const SecureKey& key, RealBatch& batch) const;

  std::int64_t rows_;
  std::int64_t batch_size_;
  std::uint64_t seed_;
  std::optional<DpSgd> privacy_;
  std::int64_t public_units_ = 0;
  // The rows of each group. It is null unless the plan samples groups.
  std::shared_ptr<const std::vector<std::vector<std::int64_t>>> members_;
};

/// Returns the probability that a given unit is in a private batch.
double sample_rate(std::int64_t batch_size, std::int64_t units);

}  // namespace causalgan
