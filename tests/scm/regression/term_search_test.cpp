#include "causalgan/scm/regression/term_search.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>

#include <functional>

#include "causalgan/scm/regression/related_roots.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using Row = std::span<const double>;
using testing::ElementsAre;
using testing::IsEmpty;

/// A table of independent normal columns x0, x1, ..., and a column y with some noise.
Labels study(int columns, std::uint64_t seed, const std::function<double(Row)>& mean) {
  std::string graph;
  std::string csv;
  for (int c = 0; c < columns; ++c) {
    graph += fmt::format("x{} -> y;", c);
    csv += fmt::format("x{},", c);
  }
  csv += "y\n";
  Random random(seed);
  std::vector<double> x(columns);
  for (int r = 0; r < 1500; ++r) {
    for (double& value : x) csv += fmt::format("{},", value = random.normal());
    csv += fmt::format("{}\n", mean(x) + 0.5 * random.normal());
  }
  return labels_from("digraph {" + graph + "}", csv);
}

/// The terms for the last node, each spelled like "line x0 * band x1".
std::vector<std::string> terms_of(const Labels& data, std::span<const std::uint32_t> groups = {}) {
  const int y = static_cast<int>(data.schema.size()) - 1;
  const Scm frame = regression_frame(data.schema, y, data.schema[y].parents);
  const ObservedRows rows{data};
  const Response response{rows.column(y), at::ones({data.rows()}, at::kDouble)};
  std::vector<std::string> spelled;
  for (const Term& term :
       choose_terms(FeatureList(frame, y, data.values), data.values, response, groups)) {
    std::string& text = spelled.emplace_back();
    for (const Factor& factor : term) {
      text += fmt::format("{}{} {}", text.empty() ? "" : " * ",
                          std::array{"line", "hinge", "band"}[static_cast<int>(factor.kind)],
                          data.schema[factor.axis.node].name);
    }
  }
  return spelled;
}

TEST(TermSearch, FindsTheOneProductAmongMany) {
  EXPECT_THAT(terms_of(study(25, 1, [](Row x) { return x[7] * x[9] + x[0]; })),
              ElementsAre("line x7 * line x9"));
}

TEST(TermSearch, TellsAStepFromAHinge) {
  EXPECT_THAT(terms_of(study(3, 2, [](Row x) { return x[1] > 0.4 ? 2 : 0; })),
              ElementsAre("band x1"));
  EXPECT_THAT(terms_of(study(3, 3, [](Row x) { return 2 * std::max(x[2] - 0.3, 0.0); })),
              ElementsAre("hinge x2"));
}

TEST(TermSearch, FindsNothingBesideAStraightRelation) {
  for (int seed = 0; seed < 5; ++seed)
    EXPECT_THAT(terms_of(study(10, seed, [](Row x) { return x[0] - 2 * x[5]; })), IsEmpty());
}

TEST(TermSearch, CountsAResponseThatAGroupSharesOnce) {
  // Each of 40 clinics repeats its own measurements and its own treatment in 30 rows.
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    Random random(seed);
    std::string csv = "a,b,y\n";
    std::vector<std::uint32_t> groups;
    for (std::uint32_t clinic = 0; clinic < 40; ++clinic) {
      const std::array values = {random.normal(), random.normal(), random.normal()};
      for (int r = 0; r < 30; ++r)
        csv += fmt::format("{},{},{}\n", values[0], values[1], values[2]);
      groups.insert(groups.end(), 30, clinic);
    }
    const Labels data = labels_from("digraph { {a b} -> y }", csv);
    EXPECT_THAT(terms_of(data), testing::Not(IsEmpty()));
    EXPECT_THAT(terms_of(data, groups), IsEmpty());
  }
}

TEST(Glm, ALogisticFitOfTwoGroupsGivesTheirLogOdds) {
  // One group has 30 events in 100 rows, and the other 80.
  const at::Tensor features = at::tensor({1.F, 1.F, 1.F, 1.F, 0.F, 0.F, 1.F, 1.F}).view({2, 4});
  const Glm fit(features, {at::tensor({1.0, 0.0, 1.0, 0.0}, at::kDouble),
                           at::tensor({30.0, 70.0, 80.0, 20.0}, at::kDouble), /*is_binary=*/true});
  EXPECT_NEAR(fit.coefficients[0].item<double>(), std::log(30.0 / 70), 0.02);
  EXPECT_NEAR(fit.coefficients[1].item<double>(), std::log(80.0 / 20 * 70 / 30), 0.03);
  EXPECT_NEAR(fit.inverse[1][1].item<double>(), 1.0 / 30 + 1.0 / 70 + 1.0 / 80 + 1.0 / 20, 0.003);
}

TEST(RelatedRoots, AreThoseThatDependOnEachOtherInAnyWay) {
  std::string csv = "a,b,alone,c,curved\n";
  Random random(4);
  for (int r = 0; r < 1000; ++r) {
    const double a = random.normal();
    const double c = random.normal();
    const int b = a + random.normal() > 0 ? 1 : 0;
    const double alone = random.normal();
    csv += fmt::format("{},{},{},{},{}\n", a, b, alone, c, c * c + random.normal());
  }
  const Labels data = labels_from("digraph { a; b; alone; c; curved }", csv);
  const auto node = [&](const char* name) { return find_node(data.schema, "", name); };
  EXPECT_THAT(find_related_roots(data),
              testing::UnorderedElementsAre(ElementsAre(node("a"), node("b")),
                                            ElementsAre(node("c"), node("curved"))));
}

}  // namespace
}  // namespace causalgan
