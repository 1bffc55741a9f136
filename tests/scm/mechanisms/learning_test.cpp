#include "causalgan/engine/towers/towers.h"
#include "causalgan/scm/noisy/round_objective.h"
#include "causalgan/scm/query/label_sampler.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// The mean of f(row) over samples for a query.
template <typename Function>
double expectation(const Scm& scm, const std::vector<std::string>& interventions,
                   const std::vector<std::string>& evidence, const Function& f) {
  constexpr int kSamples = 40'000;
  const Query query = parse_query(scm.model.schema, interventions, evidence);
  const std::vector<float> values = LabelSampler(scm, query, 1).next(kSamples);
  double sum = 0;
  for (int r = 0; r < kSamples; ++r) sum += f(&values[r * scm.model.nodes()]);
  return sum / kSamples;
}

/// a -> b -> c and a -> c, with exact frequencies: P(a) = 0.3, P(b | a) = 0.2 or 0.9, and
/// P(c = high) = 0.1 + 0.5 a + 0.2 b. The rest of c is split evenly between low and mid.
Labels confounded_labels() {
  std::string csv = "a,b,c\n";
  for (int i = 0; i < 2000; ++i) {
    const int a = i % 10 < 3 ? 1 : 0;
    const int b = i / 10 % 10 < (a == 1 ? 9 : 2) ? 1 : 0;
    const bool high = i / 100 < 2 + 10 * a + 4 * b;
    csv += fmt::format("{},{},{}\n", a, b, high ? "high" : i / 100 % 2 == 0 ? "low" : "mid");
  }
  return labels_from("digraph { a -> b -> c; a -> c }", csv);
}

TEST(Learning, ExactFitsAndBatchesTellActingFromSeeing) {
  const Labels labels = confounded_labels();
  const auto a = [](const float* row) { return row[0]; };
  const auto high = [](const float* row) { return row[2] == 0 ? 1 : 0; };
  const double a_given_b = 0.3 * 0.9 / (0.3 * 0.9 + 0.7 * 0.2);
  RoundObjective objective(labels, {labels.schema, {}, 2000}, {200, 2000});
  Towers towers(objective, BatchPlan(2000, 2000, 0), {.towers = 2});
  for (int step = 1; step <= 200; ++step) towers.run_step(step, 200);
  for (const Scm& scm : {fitted_scm(labels), objective.scm(0)}) {
    EXPECT_NEAR(expectation(scm, {}, {"b=1"}, a), a_given_b, 0.02);
    EXPECT_NEAR(expectation(scm, {"b=1"}, {}, a), 0.3, 0.02);
    EXPECT_NEAR(expectation(scm, {}, {"b=1"}, high), 0.3 + 0.5 * a_given_b, 0.02);
    EXPECT_NEAR(expectation(scm, {"b=1"}, {}, high), 0.3 + 0.5 * 0.3, 0.02);
    EXPECT_NEAR(expectation(scm, {"b=1"}, {"c=high"}, a), 0.3 * 0.8 / 0.45, 0.02);
  }
}

TEST(Learning, FitsALinearGaussianModelWithAConfounder) {
  std::string csv = "u,x,y\n";
  Random random(1);
  for (int i = 0; i < 10'000; ++i) {
    const float u = random.normal();
    const float x = u + random.normal();
    csv += fmt::format("{},{},{}\n", u, x, 100 + 2 * x - 3 * u + 0.5F * random.normal());
  }
  const Labels labels = labels_from("digraph { u -> x -> y; u -> y }", csv);
  const Scm scm = fitted_scm(labels);
  const auto y = [&](const float* row) {
    return labels.schema[2].mean + labels.schema[2].scale * row[2];
  };
  EXPECT_NEAR(expectation(scm, {"x=1"}, {}, y), 102, 0.15);
  EXPECT_NEAR(expectation(scm, {"x=1", "u=0"}, {},
                          [&](const float* row) { return std::pow(y(row) - 102, 2); }),
              0.25, 0.04);
}

TEST(Learning, FitsFortyNodesFromThreeHundredRows) {
  // A chain in which each node copies the one before it nine times in ten.
  std::string dot = "digraph { n00";
  std::string csv = "n00";
  for (int n = 1; n < 40; ++n) {
    dot += fmt::format(" -> n{:02}", n);
    csv += fmt::format(",n{:02}", n);
  }
  Random random(2);
  for (int r = 0; r < 300; ++r) {
    bool value = r % 2 == 0;
    for (int n = 0; n < 40; ++n, value ^= random.uniform() < 0.1F)
      csv += fmt::format("{}{:d}", n == 0 ? '\n' : ',', value);
  }
  const Labels labels = labels_from(dot + " }", csv);
  const Scm scm = fitted_scm(labels);
  for (const int n : {1, 20, 39}) {
    const auto copies = [n](const float* row) { return row[n] == row[n - 1] ? 1.0 : 0.0; };
    double counted = 0;
    for (int r = 0; r < 300; ++r) counted += copies(labels.row(r).data()) / 300;
    EXPECT_NEAR(expectation(scm, {}, {}, copies), counted, 0.01);
  }
}

}  // namespace
}  // namespace causalgan
