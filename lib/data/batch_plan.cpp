#include "causalgan/data/batch_plan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "causalgan/causalgan.h"
#include "causalgan/core/random.h"

namespace causalgan {
namespace {

/// A keyed permutation of 0 .. size - 1 that needs no table. It permutes the numbers below the next
/// power of four with a Feistel network, and repeats that until the result is in range.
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

BatchPlan::BatchPlan(std::int64_t rows, std::int64_t batch_size, std::uint64_t seed,
                     const DpSgd& privacy, std::span<const std::uint32_t> groups)
    : BatchPlan(rows, batch_size, seed) {
  privacy_ = privacy;
  if (groups.empty()) return;
  std::vector<std::vector<std::int64_t>> members(std::ranges::max(groups) + 1);
  for (std::int64_t row = 0; row < rows; ++row) members[groups[row]].push_back(row);
  members_ = std::make_shared<decltype(members)>(std::move(members));
}

std::int64_t BatchPlan::divisor(const RealBatch& batch) const {
  return privacy_ ? std::min(batch_size_, units()) : std::ssize(batch.rows);
}

void BatchPlan::real_rows(std::int64_t step, std::vector<std::int64_t>& rows) const {
  RealBatch batch;
  draw(step, batch);
  rows = std::move(batch.rows);
}

void BatchPlan::draw(std::int64_t number, RealBatch& batch) const {
  batch.number = number;
  if (privacy_) return sample_units(privacy_->key, batch);
  const std::int64_t epoch = (number - 1) / steps_per_epoch();
  const std::int64_t first = (number - 1) % steps_per_epoch() * batch_size_;
  const Shuffle shuffle(rows_, Random(seed_, Purpose::shuffle, epoch, 0));
  batch.rows.resize(std::min(batch_size_, rows_ - first));
  for (std::int64_t i = 0; i < std::ssize(batch.rows); ++i) {
    batch.rows[i] = static_cast<std::int64_t>(shuffle(first + i));
  }
}

// Each unit is taken if a random 32-bit integer is below a limit. The limit is rounded down, so the
// true probability never exceeds the sample rate that the ledger charges for.
void BatchPlan::sample_units(const SecureKey& key, RealBatch& batch) const {
  const auto limit = static_cast<std::uint64_t>(sample_rate(batch_size_, units()) * 0x1p32);
  batch.rows.clear();
  batch.keys.clear();
  std::array<std::uint32_t, 1024> coins{};
  for (std::int64_t unit = 0; unit < present_units(); ++unit) {
    if (unit % coins.size() == 0) {
      key.fill(SecureKey::Use::sampling, batch.number, unit / 16,
               std::as_writable_bytes(std::span(coins)));
    }
    if (coins[unit % coins.size()] >= limit) continue;
    std::array<std::uint64_t, 2> own{};
    key.fill(SecureKey::Use::unit, batch.number, unit, std::as_writable_bytes(std::span(own)));
    batch.keys.push_back(own[0]);
    batch.rows.push_back(members_ ? (*members_)[unit][own[1] % (*members_)[unit].size()] : unit);
  }
}

double sample_rate(std::int64_t batch_size, std::int64_t units) {
  return std::min(static_cast<double>(batch_size) / static_cast<double>(units), 1.0);
}

}  // namespace causalgan
