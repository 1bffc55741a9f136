#include "causalgan/scm/checks/label_fit.h"
#include "causalgan/core/text.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// With all weights zero, every level is equally likely.
Scm indifferent_scm(const Labels& labels, const ScmOptions& options = {}) {
  const ScmModel model(labels.schema, options);
  return {model, std::vector<float>(model.layout.size())};
}

TEST(LabelComparison, CountsRowsThatTheDataLacksInTheTvd) {
  const Labels labels = labels_from("digraph { a -> b }", "a,b\n0,0\n0,0\n0,0\n1,1\n");
  const LabelComparison comparison(labels);
  const LabelFit fit = comparison.measure(indifferent_scm(labels), 100'001, 0);
  EXPECT_THAT(fit.tvd, testing::Optional(testing::DoubleNear(0.5, 0.01)));  // 0.25 without them
  EXPECT_EQ(fit.near_discrete, std::nullopt);
  EXPECT_THAT(comparison.marginals_csv(fit), testing::ContainsRegex("\nb,1,0.250000,0.(49|50)"));
  EXPECT_THAT(comparison.pairs_csv(fit), testing::ContainsRegex("\na,1,b,0,0.000000,0.2[45]"));
}

TEST(LabelComparison, RoundsSoftOutputsAndCountsTheNearlyDiscrete) {
  const Labels labels = labels_from("digraph { a; b }", "a,b\n1,1\n0,1\n1,0\n1,1\n");
  Scm scm = indifferent_scm(labels, paper_wgan_options());
  const auto set_logit = [&](int node, float logit) {
    if (const auto& bias = scm.model.mechanisms[node].back().bias)
      scm.weights[bias->offset] = logit;
  };
  set_logit(0, 3);    // 0.953
  set_logit(1, 2.9);  // 0.948
  const LabelFit fit = LabelComparison(labels).measure(scm, 100, 0);
  EXPECT_EQ(fit.near_discrete, 0.5);
  EXPECT_EQ(fit.tvd, 0.5);
}

TEST(LabelComparison, JoinsRareLevelsAndCutsContinuousNodesIntoQuarters) {
  std::string csv = "kind,x\n";
  for (int r = 0; r < 40; ++r) csv += fmt::format("k{},{}.5\n", r < 20 ? r : 19, r);
  const Labels labels = labels_from("digraph { kind -> x }", csv);
  const LabelComparison comparison(labels);
  const LabelFit fit = comparison.measure(indifferent_scm(labels), 1000, 0);
  EXPECT_EQ(fit.tvd, std::nullopt);
  const std::string table = comparison.marginals_csv(fit);
  EXPECT_EQ(split(trim(table), '\n').size(), 1 + 12 + 4);
  for (const char* line : {"kind,k19,0.525000,", "kind,(other),0.225000,", "x,up to 9.5,0.250000,",
                           "x,above 9.5 up to 19.5,0.250000,", "x,above 29.5,0.250000,"}) {
    EXPECT_THAT(table, testing::HasSubstr(line));
  }
}

TEST(LabelComparison, NamesTheCellsOfASkewedColumnByItsOwnValues) {
  std::string csv = "x\n";
  for (int r = 0; r < 60; ++r) csv += "0\n";
  for (int r = 1; r < 40; ++r) csv += fmt::format("{}\n", r / 8.0);
  const Labels labels = labels_from("digraph { x }", csv + "20000\n");
  const LabelComparison comparison(labels);
  EXPECT_THAT(comparison.marginals(comparison.data_counts()),
              testing::ElementsAre(testing::FieldsAre("x", "0", 0.6, 0.6),
                                   testing::FieldsAre("x", "above 0 up to 1.88", 0.15, 0.15),
                                   testing::FieldsAre("x", "above 1.88", 0.25, 0.25)));
}

}  // namespace
}  // namespace causalgan
