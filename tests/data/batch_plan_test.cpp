#include "causalgan/data/batch_plan.h"

#include <algorithm>
#include <numeric>

#include "support/files.h"

namespace causalgan {
namespace {

std::vector<std::int64_t> epoch_of(const BatchPlan& plan, std::int64_t epoch) {
  std::vector<std::int64_t> all;
  std::vector<std::int64_t> batch;
  for (std::int64_t i = 1; i <= plan.steps_per_epoch(); ++i) {
    plan.real_rows(epoch * plan.steps_per_epoch() + i, batch);
    all.insert(all.end(), batch.begin(), batch.end());
  }
  return all;
}

TEST(BatchPlan, AnEpochUsesEachRowOnce) {
  for (const std::int64_t rows : {1, 2, 3, 4, 5, 16, 17, 255, 256, 1000}) {
    std::vector<std::int64_t> expected(rows);
    std::iota(expected.begin(), expected.end(), 0);
    for (const std::int64_t batch : {1, 7, 64, 2000}) {
      std::vector<std::int64_t> used = epoch_of(BatchPlan(rows, batch, 3), 2);
      std::ranges::sort(used);
      EXPECT_EQ(used, expected) << rows << " rows, batch " << batch;
    }
  }
}

TEST(BatchPlan, ShufflesAnewForEachEpochAndSeed) {
  const std::vector<std::int64_t> order = epoch_of(BatchPlan(10'000, 100, 0), 0);
  EXPECT_NE(order, epoch_of(BatchPlan(10'000, 100, 0), 1));
  EXPECT_NE(order, epoch_of(BatchPlan(10'000, 100, 1), 0));
  // Sorted data must not come in runs: two uniform rows are a third of the table apart.
  double distance = 0;
  for (std::size_t i = 1; i < order.size(); ++i)
    distance += std::abs(order[i] - order[i - 1]) / 1e8;
  EXPECT_NEAR(distance, 1.0 / 3, 0.015);
}

TEST(BatchPlan, RefusesZeroRows) {
  EXPECT_THAT([] { return BatchPlan(0, 64, 0); }, refuses("0 rows"));
}

}  // namespace
}  // namespace causalgan
