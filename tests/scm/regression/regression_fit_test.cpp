#include "causalgan/scm/regression/regression_fit.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/linalg_inv.h>
#include <ATen/ops/ones.h>

#include "causalgan/scm/query/counterfactual.h"
#include "causalgan/scm/query/intervals.h"
#include "causalgan/scm/regression/large_fit.h"
#include "causalgan/scm/regression/missing_values.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using Words = std::vector<std::string>;

Scm with_regressions(const Labels& data, const RegressionFitOptions& options) {
  return scm_of(data.schema, has_missing_values(data)
                                 ? fit_with_missing_values(data, options).regressions
                                 : fit_regressions(data, options));
}

struct Effect {
  double value;
  double error;  ///< The deviation of the replicates.
};

/// The effect of t on the mean of y. Without `contrasts`, it is the plain mean of y.
Effect effect_on_y(const Scm& scm, std::int64_t rows, bool contrasts = true) {
  const Schema& schema = scm.model.schema;
  const Target y{{}, find_node(schema, "", "y")};
  double value = 0;
  std::vector<double> shifts(count_replicates(scm));
  for (const int sign : contrasts ? std::vector{1, -1} : std::vector{1}) {
    const Query query =
        contrasts ? parse_query(schema, Words{sign > 0 ? "t=1" : "t=0"}, {}) : Query();
    value += sign * estimate(scm, query, y, {.samples = 50'000}).value;
    const std::vector<double> own = replicate_shifts(scm, query, y, {}, rows);
    for (std::size_t i = 0; i < own.size(); ++i) shifts[i] += sign * own[i];
  }
  double variance = 0;
  for (const double shift : shifts) variance += shift * shift / static_cast<double>(shifts.size());
  return {value, std::sqrt(variance)};
}

TEST(RegressionFit, ALinearStudyGivesTheEffectAndTheErrorOfLeastSquares) {
  constexpr int kRows = 400;
  const at::Tensor design = at::ones({kRows, 3}, at::kDouble);
  const at::Tensor outcome = at::ones({kRows}, at::kDouble);
  std::string csv = "z,t,y\n";
  Random random(3);
  for (int r = 0; r < kRows; ++r) {
    const double z = random.normal();
    const int t = z + 1.5 * random.normal() > 0 ? 1 : 0;
    const double y = 0.3 * t + 2 * z + random.normal();
    design[r][0] = t;
    design[r][1] = z;
    outcome[r] = y;
    csv += fmt::format("{},{},{}\n", z, t, y);
  }
  const at::Tensor inverse = at::linalg_inv(design.t().mm(design));
  const at::Tensor slopes = inverse.mv(design.t().mv(outcome));
  const auto error = ((outcome - design.mv(slopes)).square().sum() / (kRows - 3) * inverse[0][0])
                         .sqrt()
                         .item<double>();

  const Labels data = labels_with_traits("z -> t; z -> y; t -> y", csv);
  const Effect effect = effect_on_y(with_regressions(data, {.replicates = 100}), kRows);
  EXPECT_NEAR(effect.value, slopes[0].item<double>(), 0.3 * error);
  EXPECT_NEAR(effect.error / error, 1, 0.25);
  // The seed does not matter to the fit of so few rows.
  EXPECT_EQ(effect_on_y(with_regressions(data, {.seed = 9}), kRows).value, effect.value);
}

// With 3,000 rows, most replicates take only the first step, and the root's values are pooled.
TEST(RegressionFit, ManyRowsKeepTheErrorsOfAMeanAndOfAnEffect) {
  constexpr int kRows = 3000;
  std::string csv = "t,y\n";
  Random random(5);
  for (int r = 0; r < kRows; ++r) csv += fmt::format("{},{}\n", r % 2, r % 2 + 2 * random.normal());
  for (const bool has_cause : {true, false}) {
    const Labels data = labels_from(has_cause ? "digraph { t -> y }" : "digraph { t; y }", csv);
    const Effect effect =
        effect_on_y(with_regressions(data, {.replicates = 200}), kRows, has_cause);
    const double error = has_cause ? 4 / std::sqrt(kRows) : std::sqrt(4.25 / kRows);
    EXPECT_NEAR(effect.value, has_cause ? 1 : 0.5, 3 * error);
    EXPECT_NEAR(effect.error, error, 0.15 * error);
  }
}

TEST(RegressionFit, ACombinationThatNoRowHasIsDoubtedAsMuchAsTheOthersVary) {
  // Eight cells of a 3 x 3 table are nearly certain, in a pattern that no sum of effects explains.
  constexpr std::array kOnes = {1, 0, 1, 0, 1, 1, 1, 1};
  std::string csv = "a,b,y\n";
  for (int r = 0; r < 1600; ++r)
    csv +=
        fmt::format("a{},b{},{}\n", r % 8 / 3, r % 8 % 3, r < 40 ? 1 - kOnes[r % 8] : kOnes[r % 8]);
  const Scm scm =
      with_regressions(labels_from("digraph { a -> y; b -> y }", csv), {.replicates = 200});
  const Schema& schema = scm.model.schema;
  const Target y{parse_condition(schema, "", "y=1")};
  const auto interval = [&](const Words& cell) {
    const Query query = parse_query(schema, cell, {});
    return interval_of(estimate(scm, query, y, {}), replicate_shifts(scm, query, y, {}, 1600), 0)
        .value_or(Range{});
  };
  EXPECT_GT(interval({"a=a2", "b=b1"}).low, 0.9);
  EXPECT_LT(interval({"a=a2", "b=b2"}).low, 0.5);
  EXPECT_GT(interval({"a=a2", "b=b2"}).high, 0.95);
}

TEST(RegressionFit, ChanceDoesNotBendAStraightResponseToADose) {
  constexpr int kRows = 500;
  for (int seed = 0; seed < 6; ++seed) {
    std::string csv = "z,t,y\n";
    Random random(seed);
    for (int r = 0; r < kRows; ++r) {
      const double z = random.normal();
      const double t = 0.5 + z + random.normal();
      csv += fmt::format("{},{},{}\n", z, t, t + z + random.normal());
    }
    const Effect effect = effect_on_y(
        with_regressions(labels_from("digraph { z -> t -> y; z -> y }", csv), {.replicates = 400}),
        kRows);
    EXPECT_LT(effect.error, 1.5 / std::sqrt(kRows)) << seed;  // Least squares has 1 / sqrt(rows).
  }
}

TEST(RegressionFit, RemovesCurvedConfounding) {
  std::string csv = "z,t,y\n";
  Random random(4);
  for (int r = 0; r < 2000; ++r) {
    const double z = random.normal();
    const int t = z * z - 1 + 2 * random.normal() > 0 ? 1 : 0;
    csv += fmt::format("{},{},{}\n", z, t, t + 2 * z * z + 0.5 * random.normal());
  }
  EXPECT_NEAR(
      effect_on_y(with_regressions(labels_with_traits("z -> t; z -> y; t -> y", csv), {}), 2000)
          .value,
      1, 0.08);
}

TEST(RegressionFit, ARandomisedEffectOnASkewedAmountIsTheDifferenceOfMeans) {
  // The treatment stretches only the upper tail, which no common shift or spread describes.
  std::string csv = "t,y\n";
  std::array<double, 2> sums{};
  Random random(5);
  for (int r = 0; r < 600; ++r) {
    const int t = r % 2;
    const double z = random.normal();
    const double y = random.uniform() < 0.3 ? 0 : std::exp(z > 0 ? (0.5 + 0.3 * t) * z : 1.5 * z);
    sums[t] += y / 300;
    csv += fmt::format("{},{}\n", t, y);
  }
  EXPECT_NEAR(effect_on_y(with_regressions(labels_with_traits("t -> y", csv), {}), 600).value,
              sums[1] - sums[0], 0.02);
}

TEST(RegressionFit, CopiesWithinGroupsDoNotNarrowTheError) {
  std::string csv = "t,y\n";
  std::vector<std::uint32_t> groups;
  Random random(6);
  for (std::uint32_t g = 0; g < 100; ++g) {
    const double level = random.normal();
    for (int copy = 0; copy < 9; ++copy, groups.push_back(g))
      csv += fmt::format("{},{}\n", g % 2, level + 0.3 * random.normal());
  }
  const Labels data = labels_with_traits("t -> y", csv);
  // Two means of 50 independent groups each have an error of sqrt(2 / 50) = 0.2.
  EXPECT_NEAR(effect_on_y(with_regressions(data, {.replicates = 100, .groups = groups}), 900).error,
              0.2, 0.05);
  EXPECT_NEAR(effect_on_y(with_regressions(data, {.replicates = 100}), 900).error, 0.2 / 3, 0.02);
}

// 60 levels of 60 give 3,600 coefficients, which are too many for Newton's method.
TEST(RegressionFit, ANodeWithVeryManyLevelsFollowsItsFrequencies) {
  std::string csv = "a,b\n";
  for (int r = 0; r < 60 * 40; ++r)
    csv += fmt::format("a{},b{}\n", r % 60, (r % 60 + (r < 60 * 30 ? 0 : 1)) % 60);
  const Labels data = labels_with_traits("a -> b", csv);
  ASSERT_TRUE(is_large_node(data.schema, 1));
  const Scm scm = with_regressions(data, {});
  const Query query = parse_query(data.schema, Words{"a=a7"}, {});
  for (const auto& [level, share] : {std::pair("b=b7", 0.75), {"b=b8", 0.25}, {"b=b9", 0.0}}) {
    const Target target{parse_query(data.schema, {}, Words{level}).evidence};
    EXPECT_NEAR(estimate(scm, query, target, {}).value, share, 0.02) << level;
  }
}

TEST(RegressionFit, ValuesThatAreMissingAtRandomLeaveNoBias) {
  // y is missing mostly where its child is high, so the complete rows have a mean near -0.5.
  std::string csv = "y,child\n";
  double mean = 0;
  Random random(7);
  for (int r = 0; r < 1000; ++r) {
    const double y = random.normal();
    mean += y / 1000;
    csv += fmt::format("{},{}\n", y, y + 0.5 * random.normal());
  }
  Labels data = labels_with_traits("y -> child", csv);
  for (std::size_t i = 0; i < data.values.size(); i += 2) {
    if (data.values[i + 1] + 0.7 * random.normal() > 0) data.values[i] = NAN;
  }
  data.values.insert(data.values.end(), {NAN, NAN});
  EXPECT_LT(effect_on_y(with_regressions(complete_rows(data), {}), 500, false).value, mean - 0.4);
  const Effect modelled = effect_on_y(with_regressions(data, {.replicates = 60}), 1000, false);
  EXPECT_NEAR(modelled.value, mean, 0.07);
  EXPECT_GT(modelled.error, 0.9 / std::sqrt(1000));
}

TEST(RegressionFit, CounterfactualsKeepEachTrait) {
  const Labels data = awkward_labels(400);
  const Scm scm = with_regressions(data, {});
  const Schema& schema = data.schema;
  const std::vector<float> changed =
      counterfactual_rows(scm, data.values, parse_query(schema, Words{"t=1"}, {}).interventions, 0);
  const auto text = [&](std::span<const float> values, std::int64_t r, const char* name) {
    const int n = find_node(schema, "", name);
    return schema[n].format(values[r * schema.size() + n]);
  };
  int same_costs = 0;
  for (std::int64_t r = 0; r < data.rows(); ++r) {
    EXPECT_EQ(text(changed, r, "dose"), "1.5");
    EXPECT_EQ(text(changed, r, "smoked").find('.'), std::string::npos);
    same_costs +=
        (text(changed, r, "cost") == "0") == (text(data.values, r, "cost") == "0") ? 1 : 0;
  }
  EXPECT_GT(same_costs, 370);  // The dose has no effect on the cost.
  EXPECT_EQ(text(changed, 0, "height"), "9999");
}

TEST(Intervals, FollowPercentilesOrWithFewReplicatesStudentsT) {
  std::vector<double> shifts;
  shifts.reserve(199);
  for (int i = 1; i <= 199; ++i) shifts.push_back(i - 50);
  const Estimate exact{100, 0, true, {}};
  EXPECT_EQ(interval_of(exact, shifts, 0), (Range{55, 245}));
  EXPECT_NEAR(interval_of(exact, {1, -1, 1, -1}, 0).value_or(Range()).high, 102.776, 1e-3);
  EXPECT_EQ(interval_of(exact, {}, 0), std::nullopt);
}

}  // namespace
}  // namespace causalgan
