#include <numbers>
#include <set>
#include "causalgan/engine/towers/clipped_sums.h"
#include "causalgan/image/gan/models.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

BatchPlan private_plan(std::int64_t rows, std::int64_t batch, double noise,
                       std::span<const std::uint32_t> groups = {}) {
  return {rows, batch, 1, {/*clip=*/2, noise, SecureKey::from_seed(5, "test")}, groups};
}

TEST(SecureKey, NormalValuesHaveTheNormalDistributionAndAreNotRepeated) {
  const SecureKey key = SecureKey::from_seed(1, "test");
  std::vector<double> values(400'000);
  key.fill_normal(1, 0, std::span(values).first(200'000));
  key.fill_normal(1, 1, std::span(values).subspan(200'000, 100'000));
  key.fill_normal(2, 0, std::span(values).last(100'000));
  std::ranges::sort(values);
  EXPECT_EQ(std::ranges::adjacent_find(values), values.end());
  for (const double x : {-4.0, -2.0, -1.0, 0.0, 0.3, 1.5, 3.5}) {
    const double p = std::erfc(-x / std::numbers::sqrt2) / 2;
    EXPECT_NEAR(std::ranges::lower_bound(values, x) - values.begin(), 4e5 * p,
                4 * std::sqrt(4e5 * p * (1 - p)))
        << x;
  }
  EXPECT_NE(SecureKey::fresh().bytes(), SecureKey::fresh().bytes());
  EXPECT_NE(key.bytes(), SecureKey::from_seed(1, "other").bytes());
}

TEST(PrivatePlan, TakesEachRowIndependentlyAndWhateverOtherRowsThereAre) {
  const BatchPlan plan = private_plan(2500, 250, 1);
  const BatchPlan longer = private_plan(5000, 500, 1);
  RealBatch batch;
  RealBatch more;
  std::vector<int> times(2500);
  double squares = 0;
  for (int number = 1; number <= 1000; ++number) {
    plan.draw(number, batch);
    for (const std::int64_t row : batch.rows) ++times[row];
    squares += std::pow(std::ssize(batch.rows) - 250, 2);
    ASSERT_EQ(plan.divisor(batch), 250);
    longer.draw(number, more);
    ASSERT_TRUE(std::ranges::equal(batch.keys, std::span(more.keys).first(batch.keys.size())));
  }
  EXPECT_NEAR(squares / 1000, 2500 * 0.1 * 0.9, 40);  // a binomial's variance
  EXPECT_GT(std::ranges::min(times), 55);
  EXPECT_LT(std::ranges::max(times), 150);
}

TEST(PrivatePlan, TakesOneRowOfEachGroupThatItSamples) {
  const std::vector<std::uint32_t> groups = {0, 1, 0, 0, 2, 0, 3, 3};
  const BatchPlan plan = private_plan(8, 2, 1, groups);
  std::vector<double> times(8);
  RealBatch batch;
  for (int number = 1; number <= 8000; ++number) {
    plan.draw(number, batch);
    std::set<std::uint32_t> seen;
    for (const std::int64_t row : batch.rows) {
      ASSERT_TRUE(seen.insert(groups[row]).second);
      ++times[row];
    }
  }
  EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(150),
                                        {1000, 4000, 1000, 1000, 4000, 1000, 2000, 2000}));
  EXPECT_EQ(private_plan(8, 100, 1, groups).divisor(batch), 4);
}

TEST(Noise, HasItsVarianceOnceOnAnyTowersAndInEmptyBatches) {
  const Labels labels = nine_labels(500);
  ScmOptions wide = small_wgan();
  wide.critic_width = 100;
  ScmObjective objective(labels, wide, 1, at::kCPU);
  std::int64_t empty = 1;
  for (RealBatch batch; private_plan(500, 2, 0).draw(empty, batch), !batch.rows.empty();) ++empty;

  for (const auto& [batch, step] : {std::pair(50, 1L), std::pair(2, empty)}) {
    const auto clean = reduced_sums(objective, private_plan(500, batch, 0), step);
    for (const int towers : {1, 3}) {
      const auto noisy = reduced_sums(objective, private_plan(500, batch, 1.5), step, towers);
      EXPECT_NEAR(noisy[1].sub(clean[1]).square().mean().sqrt().item<double>() * batch / (1.5 * 2),
                  1, 0.025)
          << towers << " towers";
      EXPECT_LT(relative_error(noisy[0], clean[0]), 1e-5) << "no real row reaches the mechanisms";
    }
  }
}

TEST(Noise, CausalBegansStatisticsShareTheNormWithItsGradients) {
  TinyImageData tiny(nine_labels(4));
  tiny.use(ImageModel::began, /*paper=*/false);
  tiny.options.discriminator_updates = 1;
  const auto began = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
  Towers towers(*began, private_plan(4, 1, 1e4), {});
  at::Tensor squares = random_tensor({2}, 0).mul(0);
  for (int step = 1; step <= 200; ++step)
    squares += towers.reduce(step, 0).scalars.slice(0, 1, 3).square().div(200);

  // In units of its own noise, each part's greatest change. Together they must be 1 / noise.
  const double gradients =
      ClippedSums::gradient_norm(began->phases[0], {2, 1, SecureKey::fresh()}) / 2;
  const double statistics = 1e8 * (1 / squares[0].item<double>() + 16 / squares[1].item<double>());
  EXPECT_NEAR(gradients * gradients + statistics, 1, 0.02);
}

TEST(Noise, WeightsDoNotDependOnMicrobatchesOrTowers) {
  TinyImageData tiny(nine_labels(5000), 16, 1);
  tiny.options.discriminator_updates = 1;
  const auto weights_after = [&](bool images, int batch, int towers, int microbatches) {
    std::unique_ptr<Objective> objective =
        std::make_unique<ScmObjective>(tiny.labels, small_wgan(), 1, at::kCPU);
    if (images) objective = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
    Towers pool(*objective, private_plan(5000, batch, 1),
                {.towers = towers, .microbatches = microbatches});
    for (int step = 1; step <= 3; ++step) pool.run_step(step, 3);
    return objective->groups;
  };
  for (const auto& [images, batch] : {std::pair(false, 250), {false, 500}, {true, 250}}) {
    const auto expected = weights_after(images, batch, 1, 1);
    for (const auto& [towers, microbatches] : {std::pair(3, 1), {1, 7}, {3, 250}, {1, 1000}}) {
      const auto actual = weights_after(images, batch, towers, microbatches);
      for (std::size_t g = 0; g < expected.size(); ++g) {
        EXPECT_LT(relative_error(actual[g].weights, expected[g].weights), 1e-4)
            << expected[g].name << ", " << towers << " x " << microbatches;
      }
    }
  }
}

/// Notes the sizes of the slices that it gets, of which it takes 8 rows at most.
class SliceWatcher final : public Objective {
 public:
  SliceWatcher() {
    ParameterLayout layout;
    layout.add("weight", {1}, 0, 0);
    groups.emplace_back("only", layout, AdamOptions{1}, Random(1), at::kCPU);
    phases.push_back({.groups = {0}, .clipped_groups = {0}});
    private_scalar_names = scalar_names = {"loss"};
  }

  std::unique_ptr<Replica> make_replica(const ReplicaState& /*state*/) const override {
    return std::make_unique<Notes>(*this);
  }

  mutable std::int64_t real_rows = 0;
  mutable std::vector<std::int64_t> generated;

 private:
  struct Notes final : Replica {
    explicit Notes(const SliceWatcher& watcher) : watcher(watcher) {}
    std::int64_t most_rows(bool /*clips*/) const override { return 8; }
    void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                       Sums& /*sums*/) override {}
    void add_clipped_term(const Slice& slice, const TermInputs& /*inputs*/,
                          const ClippedSums& /*sums*/) override {
      watcher.real_rows += slice.count;
    }
    void add_generated_term(const Slice& slice, const TermInputs& /*inputs*/,
                            Sums& /*sums*/) override {
      watcher.generated.push_back(slice.count);
    }
    const SliceWatcher& watcher;
  };
};

TEST(Noise, TheSecretBatchSizeDoesNotDecideWhereFakesAreCut) {
  SliceWatcher watcher;
  Towers towers(watcher, private_plan(1000, 16, 1), {});
  std::set<bool> had_more_real_rows;
  for (int step = 1; step <= 20; ++step) {
    towers.reduce(step, 0);
    had_more_real_rows.insert(std::exchange(watcher.real_rows, 0) > 16);
    EXPECT_THAT(std::exchange(watcher.generated, {}), testing::ElementsAre(8, 8));
  }
  EXPECT_EQ(had_more_real_rows.size(), 2);
}

TEST(PrivatePlan, SamplesAtThePublicRateWhateverRowsWereDropped) {
  BatchPlan plan = private_plan(500, 100, 1);
  plan.set_public_units(1000);
  RealBatch batch;
  RealBatch whole;
  plan.draw(1, batch);
  private_plan(1000, 100, 1).draw(1, whole);
  std::erase_if(whole.rows, [](std::int64_t row) { return row >= 500; });
  EXPECT_EQ(batch.rows, whole.rows);
  EXPECT_EQ(plan.divisor(batch), 100);
}

TEST(Noise, AModelThatCannotClipIsRefused) {
  TinyImageData tiny(nine_labels(4));
  tiny.use(ImageModel::dcgan, /*paper=*/true);
  const auto gan = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
  EXPECT_THAT([&] { Towers(*gan, private_plan(4, 2, 1), {}); },
              refuses("cannot be trained privately"));
}

}  // namespace
}  // namespace causalgan
