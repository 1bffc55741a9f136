#include "causalgan/scm/noisy/round_fit.h"

#include <numeric>

#include "causalgan/engine/towers/towers.h"
#include "causalgan/scm/noisy/round_objective.h"
#include "causalgan/scm/query/intervals.h"
#include "privacy/watched_release.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// The age confounds along a curve, and the treatment adds 3 to the outcome.
Labels confounded_by_age(int rows, std::uint64_t seed) {
  std::string csv = "age,t,y\n";
  Random random(seed);
  for (int r = 0; r < rows; ++r) {
    const float x = random.normal();
    const int t = random.uniform() * (1 + std::exp(0.5F - x - 0.3F * x * x)) < 1 ? 1 : 0;
    csv += fmt::format("{},{},{}\n", 50 + 10 * x, t,
                       20 + 4 * x + 2 * x * x + 3 * t + 3 * random.normal());
  }
  return labels_from("digraph { age -> t -> y; age -> y }", csv);
}

std::vector<std::int64_t> first_rows(std::int64_t count) {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// The effect of t on y, by the fit and then by each replicate.
std::vector<double> effects_of(Scm scm) {
  std::vector<double> effects;
  for (; scm.replicate <= count_replicates(scm); ++scm.replicate) {
    double sum = 0;
    for (const float t : {0.0F, 1.0F}) {
      const std::array<std::optional<float>, 3> action = {std::nullopt, t, std::nullopt};
      const std::vector<float> rows =
          scm.generate(1000, [](std::int64_t r) { return Random(2).at(r); }, action);
      for (std::size_t i = 2; i < rows.size(); i += 3) sum += (2 * t - 1) * rows[i];
    }
    effects.push_back(sum / 1000 * scm.model.schema[2].scale);
  }
  return effects;
}

TEST(RoundFit, ErrsByAsMuchAsItsReplicatesSay) {
  constexpr int kStudies = 12;
  double squares = 0;
  for (int seed = 0; seed < kStudies; ++seed) {
    const Labels labels = confounded_by_age(5000, seed);
    Release release(SecureKey::from_seed(seed, "test"), 3.7);
    const std::vector<double> effects =
        effects_of(scm_of(labels.schema, release_in_rounds({labels.schema, {}, 5000}, labels,
                                                           first_rows(5000), release, 1, 40)));
    double variance = 0;
    for (const double effect : effects) variance += std::pow(effect - effects[0], 2) / 40;
    EXPECT_LT(variance, 0.3 * 0.3) << "the plain difference is off by more than 3";
    squares += std::pow(effects[0] - 3, 2) / variance;
  }
  // These are the 0.5% tails of a chi-squared value with 12 degrees of freedom.
  EXPECT_THAT(squares, testing::AllOf(testing::Gt(3.07), testing::Lt(28.3)));
}

TEST(RoundFit, OneRowMovesItsSumsByNoMoreThanIsCharged) {
  for (Labels labels : {mixed_labels(300), awkward_labels(300)}) {
    for (const int n : all_nodes(labels.schema)) {
      if (!labels.schema[n].is_discrete()) labels.values[299 * labels.schema.size() + n] = 1e6F;
    }
    WatchedRelease with(SecureKey::from_seed(1, "test"), 2);
    release_in_rounds({labels.schema, {}, 300}, labels, first_rows(300), with, 1, 0);
    WatchedRelease without(&with);
    release_in_rounds({labels.schema, {}, 300}, labels, first_rows(299), without, 1, 0);
    EXPECT_THAT(without.squared_distance() * 2 * 2,
                testing::AllOf(testing::Gt(0.5), testing::Le(1)));
  }
}

TEST(RoundFit, LearnsFromNoisyBatchesOnAnyTowers) {
  const Labels labels = confounded_by_age(5000, 1);
  const auto effect_on = [&](int towers) {
    RoundObjective objective(labels, {labels.schema, {}, 5000}, {200, 250, 2, 3});
    Towers pool(objective, BatchPlan(5000, 250, 0, {3, 2, SecureKey::from_seed(1, "test")}),
                {.towers = towers});
    for (int step = 1; step <= 200; ++step) pool.run_step(step, 200);
    return effects_of(objective.scm(0)).front();
  };
  const double alone = effect_on(1);
  EXPECT_NEAR(alone, 3, 0.45);
  EXPECT_NEAR(effect_on(3), alone, 0.01);
}

}  // namespace
}  // namespace causalgan
