#pragma once

#include <cstdint>
#include <vector>

namespace causalgan {

/// Decides which real rows each step reads.
///
/// An epoch is a fresh shuffle that uses every row once; its last batch holds what is left. The
/// batch is a function of the seed and the step, so resuming needs no saved position.
class BatchPlan {
 public:
  /// Throws InputError unless both sizes are positive.
  BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed);

  std::uint64_t seed() const { return seed_; }
  std::int64_t steps_per_epoch() const { return (rows_ + batch_size_ - 1) / batch_size_; }

  /// How many rows a step generates: always a full batch, however few real rows it reads.
  std::int64_t generated_rows() const { return batch_size_; }

  /// Replaces `rows` with the dataset rows of `step`, which counts from 1.
  void real_rows(std::int64_t step, std::vector<std::int64_t>& rows) const;

 private:
  std::int64_t rows_;
  std::int64_t batch_size_;
  std::uint64_t seed_;
};

}  // namespace causalgan
