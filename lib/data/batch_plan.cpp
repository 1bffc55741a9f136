#include "data/batch_plan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/error.h"
#include "core/random.h"

namespace causalgan {
namespace {

/// A keyed permutation of 0 .. size - 1 that needs no table: a Feistel network over the next
/// power of four, applied again until the result is in range.
class Shuffle {
 public:
  Shuffle(std::uint64_t size, Random random)
      : size_(size), half_bits_((std::bit_width(size) + 1) / 2) {
    for (std::uint64_t& key : keys_) key = random.bits();
  }

  std::uint64_t operator()(std::uint64_t index) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    do {
      std::uint64_t left = index >> half_bits_;
      std::uint64_t right = index & mask;
      for (const std::uint64_t key : keys_) {
        left ^= Random(key ^ right).bits() & mask;
        std::swap(left, right);
      }
      index = (left << half_bits_) | right;
    } while (index >= size_);
    return index;
  }

 private:
  std::uint64_t size_;
  unsigned half_bits_;
  std::array<std::uint64_t, 4> keys_{};
};

}  // namespace

BatchPlan::BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed)
    : rows_(rows), batch_size_(batch_size), seed_(seed) {
  if (rows < 1) throw InputError("the data has {} rows; training needs at least 1", rows);
  if (batch_size < 1) throw InputError("the batch size is {}; it must be at least 1", batch_size);
}

void BatchPlan::real_rows(std::int64_t step, std::vector<std::int64_t>& rows) const {
  const std::int64_t epoch = (step - 1) / steps_per_epoch();
  const std::int64_t first = (step - 1) % steps_per_epoch() * batch_size_;
  const Shuffle shuffle(rows_, Random(seed_, Purpose::shuffle, epoch, 0));
  rows.resize(std::min(batch_size_, rows_ - first));
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    rows[i] = static_cast<std::int64_t>(shuffle(first + i));
  }
}

}  // namespace causalgan
