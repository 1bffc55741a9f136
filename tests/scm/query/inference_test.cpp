#include <numbers>
#include <set>
#include "causalgan/scm/query/counterfactual.h"
#include "causalgan/scm/query/estimate.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using Words = std::vector<std::string>;

/// Mechanisms without hidden layers, whose weights a test sets.
struct KnownModel {
  explicit KnownModel(const Schema& schema) : scm{ScmModel(schema, {.node_layers = 0}), {}} {
    scm.weights.resize(scm.model.layout.size());
  }

  void set_output(int node, int output, float bias, const std::vector<float>& weights = {}) {
    const Dense& dense = scm.model.mechanisms[node].front();
    scm.weights[dense.weight.offset + dense.weight.size + output] = bias;
    std::ranges::copy(weights, scm.weights.begin() + dense.weight.offset + output * dense.inputs);
  }

  Query query(const Words& acts, const Words& seen) const {
    return parse_query(scm.model.schema, acts, seen);
  }

  Estimate probability(const std::string& target, const Words& acts, const Words& seen) const {
    return estimate(scm, query(acts, seen), {parse_condition(scm.model.schema, "", target)}, {});
  }

  Scm scm;
};

double sigmoid(double x) {
  return 1 / (1 + std::exp(-x));
}

/// a confounds b and the three-level c.
KnownModel discrete_model() {
  KnownModel model(
      labels_from("digraph { a -> b -> c; a -> c; d }", "a,b,c,d\n0,0,0,0\n1,1,1,1\n1,1,2,1\n")
          .schema);
  model.set_output(0, 0, -0.5);
  model.set_output(1, 0, 0.3, {1.2});
  model.set_output(2, 0, 0, {1, -1});
  model.set_output(2, 1, 0.5, {-0.7, 0.4});
  model.set_output(2, 2, -1, {0, 1.5});
  return model;
}

std::array<double, 3> logits_of_c(int a, int b) {
  const double x = 2 * a - 1;
  const double y = 2 * b - 1;
  return {x - y, 0.5 - 0.7 * x + 0.4 * y, -1 + 1.5 * y};
}

double true_joint(int a, int b, int c, bool b_is_set) {
  const auto logits = logits_of_c(a, b);
  return sigmoid(-0.5 * (2 * a - 1)) *
         (b_is_set ? 1 : sigmoid((2 * b - 1) * (0.3 + 1.2 * (2 * a - 1)))) *
         std::exp(logits.at(c)) / (std::exp(logits[0]) + std::exp(logits[1]) + std::exp(logits[2]));
}

/// u ~ N(0, 1), x = u + N(0, 1), y = 2 x + 3 u + N(0, 1).
KnownModel linear_model() {
  Schema schema =
      labels_from("digraph { u -> x -> y; u -> y }", "u,x,y\n-99.5,-99.5,-99.5\n99.5,99.5,99.5\n")
          .schema;
  for (Variable& node : schema) node.scale = 1;
  KnownModel model(schema);
  for (int n = 0; n < 3; ++n) {
    for (int k = 1; k <= Spline::kKnots; ++k)
      model.set_output(n, k, std::log(std::expm1(1 - Spline::kLeastSlope)));
  }
  model.set_output(1, 0, 0, {1});
  model.set_output(2, 0, 0, {3, 2});
  return model;
}

double above(double z) {
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

void expect_within_error(const Estimate& estimate, double truth, double largest_error) {
  EXPECT_FALSE(estimate.is_exact);
  EXPECT_NEAR(estimate.value, truth, 4 * estimate.standard_error + 1e-5);
  EXPECT_LT(estimate.standard_error, largest_error);
}

double column_mean(const std::vector<float>& values, std::size_t node, std::size_t nodes) {
  double sum = 0;
  for (std::size_t i = node; i < values.size(); i += nodes) sum += values[i];
  return sum * static_cast<double>(nodes) / static_cast<double>(values.size());
}

TEST(Estimate, IsExactForDoGivenAndBoth) {
  const KnownModel model = discrete_model();
  const auto over_a = [](int b, int c, bool set) {
    return true_joint(0, b, c, set) + true_joint(1, b, c, set);
  };
  const Estimate done = model.probability("c=2", {"b=1"}, {});
  EXPECT_TRUE(done.is_exact);
  EXPECT_NEAR(done.value, over_a(1, 2, true), 1e-6);
  EXPECT_NEAR(
      model.probability("c=2", {}, {"b=1"}).value,
      over_a(1, 2, false) / (over_a(1, 0, false) + over_a(1, 1, false) + over_a(1, 2, false)),
      1e-6);
  EXPECT_NEAR(model.probability("a=1", {"b=0"}, {"c>0"}).value,
              (true_joint(1, 0, 1, true) + true_joint(1, 0, 2, true)) / (1 - over_a(0, 0, true)),
              1e-6);
  EXPECT_EQ(model.probability("b=0", {"b=1"}, {}).value, 0);
  EXPECT_EQ(model.probability("b=1", {}, {"b=1"}).value, 1);
}

TEST(Estimate, ALongChainIsExactAndItsRareEvidenceIsSampledAtOnce) {
  constexpr int kLinks = 40;
  std::string dot = "digraph { n10";
  std::string header = "n10";
  std::string row = "0";
  for (int n = 11; n < 10 + kLinks; ++n) {
    dot += fmt::format(" -> n{}", n);
    header += fmt::format(",n{}", n);
    row += ",0";
  }
  KnownModel model(labels_from(dot + "}", header + '\n' + row).schema);
  model.set_output(0, 0, -20);
  for (int n = 1; n < kLinks; ++n)
    model.set_output(n, 0, 0, {23});  // copies its parent, all but once in 1e10

  const double posterior = std::exp(-20) / (std::exp(-20) + (kLinks - 1) * std::exp(-23));
  EXPECT_NEAR(model.probability("n10=1", {}, {"n49=1"}).value, posterior, 1e-6);
  const std::vector<float> rows = LabelSampler(model.scm, model.query({}, {"n49=1"}), 0).next(4000);
  EXPECT_NEAR(column_mean(rows, 0, kLinks), posterior, 0.03);
  EXPECT_EQ(column_mean(rows, kLinks - 1, kLinks), 1);
}

TEST(Estimate, ALinearGaussianModelWithAConfounderMatchesItsClosedForms) {
  const KnownModel model = linear_model();
  const auto mean = [&](int node, const Words& acts, const Words& seen) {
    return estimate(model.scm, model.query(acts, seen), {{}, node}, {});
  };
  expect_within_error(mean(2, {"x=1"}, {}), 2, 0.01);
  expect_within_error(mean(2, {}, {"x=1"}), 3.5, 0.01);
  expect_within_error(mean(0, {"x=1"}, {"y=5"}), 0.9, 0.003);
  expect_within_error(
      mean(1, {}, {"x>3"}),
      std::exp(-2.25) / std::sqrt(std::numbers::pi) / above(3 / std::numbers::sqrt2), 0.01);
  expect_within_error(model.probability("y>4", {"x=1"}, {}), above(2 / std::sqrt(10)), 0.002);

  const Estimate tail = model.probability("x>=9", {}, {"u=1"});
  EXPECT_TRUE(tail.is_exact);
  EXPECT_NEAR(tail.value / above(8), 1, 1e-3);
  const Estimate effect = difference(mean(2, {"x=1"}, {}), mean(2, {"x=0"}, {}));
  expect_within_error(effect, 2, 1e-5);
  EXPECT_THAT([&] { model.probability("y=1", {}, {}); }, refuses("Ask for a range"));
}

TEST(Estimate, ItsStandardErrorIsThatOfRepeatedEstimates) {
  const KnownModel model = linear_model();
  double squares = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Estimate one = estimate(model.scm, model.query({}, {"x=1"}), {{}, 2}, {500, seed});
    squares += std::pow((one.value - 3.5) / one.standard_error, 2) / 200;
  }
  EXPECT_NEAR(squares, 1, 0.3);
}

TEST(LabelSampler, ContinuousEvidenceGivesDistinctRowsOfThePosterior) {
  const KnownModel model = linear_model();
  const std::vector<float> rows = LabelSampler(model.scm, model.query({}, {"x=3"}), 0).next(5000);
  std::set<float> causes;
  double squares = 0;
  for (std::size_t i = 0; i < rows.size(); i += 3) {
    ASSERT_EQ(rows[i + 1], 3);
    causes.insert(rows[i]);
    squares += std::pow(rows[i] - 1.5, 2) / 5000;
  }
  EXPECT_GT(causes.size(), 4980);
  EXPECT_NEAR(column_mean(rows, 0, 3), 1.5, 0.04);
  EXPECT_NEAR(squares, 0.5, 0.04);
}

TEST(Counterfactual, OfALinearModelIsTheClosedForm) {
  const KnownModel model = linear_model();
  const std::vector<float> observed = {0.5, -1, 7, 2, 1, -30};
  EXPECT_THAT(counterfactual_rows(model.scm, observed, model.query({"x=1"}, {}).interventions, 0),
              testing::Pointwise(testing::FloatNear(1e-4), {0.5, 1.0, 11.0, 2.0, 1.0, -30.0}));
  EXPECT_THAT(counterfactual_rows(model.scm, observed, model.query({"u=0"}, {}).interventions, 0),
              testing::Pointwise(testing::FloatNear(1e-4), {0.0, -1.5, 4.5, 0.0, -1.0, -40.0}));
}

TEST(Counterfactual, OfDiscreteNodesIsWhatGumbelMaxGives) {
  constexpr int kRows = 40'000;
  // Individuals with a = 1, b = 0 and c = 1, found by rejection, and their c under b = 1.
  std::array<double, 3> expected{};
  Random random(3);
  for (int found = 0; found < kRows;) {
    auto before = logits_of_c(1, 0);
    auto after = logits_of_c(1, 1);
    for (std::size_t k = 0; k < 3; ++k) {
      const double gumbel = -std::log(-std::log(random.uniform()));
      before.at(k) += gumbel;
      after.at(k) += gumbel;
    }
    if (std::ranges::max_element(before) != before.begin() + 1) continue;
    expected.at(std::ranges::max_element(after) - after.begin()) += 1.0 / kRows;
    ++found;
  }
  const KnownModel model = discrete_model();
  const std::vector<Assignment> action = model.query({"b=1"}, {}).interventions;
  for (const Words& seen :
       {Words{"a=1", "b=0", "c=1"}, Words{}}) {  // noise that is inferred, and noise that is known
    const auto [factual, changed] =
        WorldSampler(model.scm, action, model.query({}, seen).evidence, 1)
            .next(seen.empty() ? 2'000'000 : kRows);
    std::array<double, 3> actual{};
    for (std::size_t i = 0; i < factual.size(); i += 4) {
      const bool is_null = factual[i + 1] == 1;
      if (changed[i] != factual[i] || changed[i + 3] != factual[i + 3] ||
          (is_null && changed[i + 2] != factual[i + 2]))
        FAIL() << "row " << i / 4;
      if (factual[i] == 1 && !is_null && factual[i + 2] == 1)
        ++actual.at(static_cast<std::size_t>(changed[i + 2]));
    }
    const double total = actual[0] + actual[1] + actual[2];
    EXPECT_EQ(actual[0], 0) << "its chance falls by more than that of the observed level";
    EXPECT_NEAR(actual[2] / total, expected[2], 0.015);
  }
}

}  // namespace
}  // namespace causalgan
