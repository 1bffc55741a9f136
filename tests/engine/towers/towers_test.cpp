#include "causalgan/engine/towers/towers.h"

#include <deque>
#include <map>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/engine/towers/prefetcher.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Two groups of one weight. A real row's gradient is its index, and a generated row's is the
/// first group's weight, so every sum has a closed form.
class Tally final : public Objective {
 public:
  struct Visits {
    std::vector<std::int64_t> rows;
    std::map<std::int64_t, std::int64_t> rows_by_step;
  };

  explicit Tally(std::int64_t weights = 1) {
    ParameterLayout layout;
    layout.add("w", {weights}, 1, 0);
    for (const char* name : {"first", "second"})
      groups.emplace_back(name, layout, AdamOptions{0.5}, Random(0), at::kCPU);
    phases = {Phase{{0}, true, false}, Phase{{1}, false, true}};
    scalar_names = {"real", "generated"};
  }

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override {
    return std::make_unique<Counter>(*this, visits.emplace_back(), state.weights[0]);
  }

  std::function<float(std::int64_t)> row_value = [](std::int64_t row) {
    return static_cast<float>(row);
  };
  mutable std::deque<Visits> visits;  // by tower

 private:
  class Counter final : public Replica {
   public:
    Counter(const Tally& tally, Visits& visits, at::Tensor weight)
        : tally_(tally), visits_(visits), weight_(std::move(weight)) {}

    void add_real_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
      visits_.rows_by_step[slice.step] += slice.count;
      for (const std::int64_t row : slice.rows) {
        visits_.rows.push_back(row);
        floats_of(sums.gradients[0]).back() += slice.weight * tally_.row_value(row);
        floats_of(sums.scalars)[0] += slice.weight * static_cast<float>(row);
      }
    }

    void add_generated_term(const Slice& slice, const TermInputs& /*inputs*/, Sums& sums) override {
      const float sum = slice.weight * static_cast<float>(slice.count) * weight_.item<float>();
      floats_of(sums.gradients[1])[0] += sum;
      floats_of(sums.scalars)[1] += sum;
    }

   private:
    const Tally& tally_;
    Visits& visits_;
    at::Tensor weight_;
  };
};

TEST(Towers, AnEpochOnTenTowersUsesEachOf10005RowsOnce) {
  Tally tally;
  Towers towers(tally, BatchPlan(10'005, 100, 0), {.towers = 10, .microbatches = 3});
  for (int step = 1; step <= 101; ++step) towers.run_step(step, 101);
  std::vector<int> uses(10'005);
  std::vector<std::int64_t> last_batch;
  for (Tally::Visits& tower : tally.visits) {
    for (const std::int64_t row : tower.rows) ++uses[row];
    last_batch.push_back(tower.rows_by_step[101]);
  }
  EXPECT_THAT(uses, Each(1));
  EXPECT_THAT(last_batch, ElementsAre(1, 1, 1, 1, 1, 0, 0, 0, 0, 0));
}

TEST(Towers, EachTermIsAMeanAndALaterPhaseSeesTheEarlierUpdate) {
  Tally tally;
  Towers towers(tally, BatchPlan(5, 64, 0), {.towers = 3});
  towers.run_step(1, 1);
  EXPECT_NEAR(towers.scalars()[0], 2, 1e-6);    // the mean of rows 0 to 4
  EXPECT_NEAR(towers.scalars()[1], 0.5, 1e-6);  // the first weight, after Adam's step of 0.5
  for (const ParameterGroup& group : tally.groups) EXPECT_EQ(group.updates, 1);
}

TEST(Towers, ANonFiniteGradientStopsBeforeTheUpdate) {
  for (const std::int64_t weights : {1, 100'000}) {  // With many, each thread checks a part.
    Tally tally(weights);
    tally.row_value = [](std::int64_t row) { return row == 3 ? NAN : 1; };
    Towers towers(tally, BatchPlan(5, 5, 0), {.towers = 3});
    EXPECT_THAT(
        [&] { towers.run_step(1, 1); },
        testing::ThrowsMessage<RunError>(testing::HasSubstr("step 1, the first's gradient")));
    EXPECT_THAT(values_of(tally.groups[0].weights), Each(1));
  }
}

TEST(Sums, HoldBackOnlyTheWorkThatComesLast) {
  std::vector<int> done;
  std::function<void()> held;
  const Sums sums{.gradients = {}, .scalars = {}, .last_work = &held};
  for (const int work : {1, 2}) sums.add_last([&done, work] { done.push_back(work); });
  EXPECT_THAT(done, ElementsAre(1));
  held();
  EXPECT_THAT(done, ElementsAre(1, 2));
}

TEST(Towers, AFailingTowerEndsTheStepWithItsCause) {
  Tally tally;
  tally.row_value = [](std::int64_t row) -> float { throw InputError("no row {}", row); };
  Towers towers(tally, BatchPlan(5, 5, 0), {.towers = 4});
  EXPECT_THAT([&] { towers.run_step(1, 1); }, refuses("no row"));
}

TEST(Towers, ALackOfMemorySuggestsMoreMicrobatches) {
  Tally tally;
  tally.row_value = [&](std::int64_t /*row*/) {
    return tally.groups[0].weights.new_empty({std::int64_t{1} << 58})[0].item<float>();
  };
  Towers towers(tally, BatchPlan(5, 5, 0), {.towers = 2, .microbatches = 3});
  EXPECT_THAT([&] { towers.run_step(1, 1); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("Try --microbatches 6")));
}

TEST(Towers, DevicesWhoseWeightsDifferAreNoticed) {
  Tally tally;
  Towers towers(tally, BatchPlan(5, 5, 0), {.devices = {c10::kCPU, c10::kCPU}, .towers = 3});
  towers.run_step(1, 2);
  towers.require_sound();
  tally.groups[1].weights.add_(1e-6);
  EXPECT_THAT([&] { towers.require_sound(); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("differ")));
  tally.groups[1].weights.fill_(NAN);
  EXPECT_THAT([&] { towers.require_sound(); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("a weight of the second")));
}

TEST(Prefetcher, LoadsAheadOnAnotherThreadAndRecoversFromAJump) {
  const auto batch_of = [](std::int64_t step) {
    Batch batch;
    batch.real.step = step;
    return batch;
  };
  using Loaded = std::pair<std::int64_t, bool>;  // the step, and whether in the background
  Prefetcher<Loaded> prefetcher([caller = std::this_thread::get_id()](const Batch& batch) {
    return Loaded(batch.real.step, std::this_thread::get_id() != caller);
  });
  EXPECT_EQ(prefetcher.advance(batch_of(1), batch_of(2)), Loaded(1, false));
  EXPECT_EQ(prefetcher.advance(batch_of(2), batch_of(3)), Loaded(2, true));
  EXPECT_EQ(prefetcher.advance(batch_of(9), batch_of(10)), Loaded(9, false));
}

}  // namespace
}  // namespace causalgan
