#include "causalgan/data/tables/traits.h"

#include "causalgan/core/random.h"
#include "causalgan/graph/parse_graph.h"
#include "causalgan/graph/writers.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

template <typename Draw>
Variable inferred(const Draw& draw) {
  Random random(5);
  std::vector<double> numbers;
  numbers.reserve(2000);
  for (int r = 0; r < 2000; ++r) numbers.push_back(draw(random, r));
  Variable node{
      "x", {}, NodeKind::continuous, {}, {std::ranges::min(numbers), std::ranges::max(numbers)}};
  infer_traits(node, {}, numbers);
  return node;
}

TEST(Traits, AreReadFromTheValues) {
  const auto words = [](const auto& draw) {
    return traits_text(inferred([&](Random& random, int /*row*/) { return draw(random); }).traits);
  };
  EXPECT_EQ(words([](Random& r) { return r.normal(); }), "plain");
  EXPECT_EQ(words([](Random& r) { return std::round(50 + 10 * r.normal()); }), "whole");
  EXPECT_EQ(words([](Random& r) { return std::round(8 * r.normal()) / 10.0; }), "step=0.1");
  EXPECT_EQ(words([](Random& r) { return r.uniform() < 0.7 ? 0 : std::exp(r.normal()); }),
            "mass=0 skewed");
  EXPECT_EQ(words([](Random& r) { return std::min(r.normal(), 1.0F); }), "mass=1");
  EXPECT_EQ(
      words([](Random& r) { return r.uniform() < 0.2 ? 20 : std::round(25 + 7 * r.normal()); }),
      "whole mass=20");
  EXPECT_EQ(words([](Random& r) { return r.uniform() < 0.2 ? 2.5 : 7.5; }), "only=2.5,7.5");
  EXPECT_EQ(words([](Random& r) { return (r.uniform() < 0.5 ? -9 : 9) + r.normal() / 9; }),
            "clustered");
  EXPECT_EQ(words([](Random& r) { return r.normal() * (r.uniform() < 0.1 ? 9 : 1); }), "heavy");
}

TEST(Traits, OutliersAreSetApartButALongTailIsNot) {
  const Variable node = inferred([](Random& random, int r) {
    return r < 2 ? 9999 : r == 2 ? -500 : 10 + random.normal();
  });
  EXPECT_THAT(node.traits.outliers, ElementsAre(-500, 9999, 9999));
  EXPECT_NEAR(node.mean, 10, 0.1);
  EXPECT_NEAR(node.scale, 1, 0.1);
  EXPECT_LT(node.range.high, 15);
  EXPECT_EQ(node.format(node.standardise(9999)), "9999");
  EXPECT_LT(node.winsorized(node.standardise(9999)), 7);
  EXPECT_THAT(
      inferred([](Random& random, int) { return std::exp(2 * random.normal()); }).traits.outliers,
      ElementsAre());
}

TEST(Traits, CanBeDeclared) {
  const Declaration spent = parse_node_flag("spent:continuous:0,500:mass=0,20:skewed").second;
  EXPECT_EQ(spent.range, (Range{0, 500}));
  EXPECT_EQ(spent.traits, (ValueTraits{.masses = {0, 20}, .skewed = true}));
  EXPECT_EQ(parse_node_flag("visits:count").second.traits,
            (ValueTraits{.step = 1, .skewed = true}));
  EXPECT_EQ(parse_node_flag("x:continuous:plain").second.traits, ValueTraits());
  EXPECT_THAT([] { parse_node_flag("x:continuous:hole"); }, refuses("\"hole\" is not a trait"));

  const CausalGraph graph = parse_graph(R"(digraph { x [traits="step=0.5 heavy"] })", "g.dot");
  EXPECT_EQ(parse_graph(graph_to_dot(graph), "copy").nodes()[0].declared.traits,
            (ValueTraits{.step = 0.5, .heavy_tailed = true}));
  Variable node{"x", {}, NodeKind::continuous, {}, {0, 10}};
  EXPECT_THAT([&] { adopt_traits(node, {.masses = {20}}); }, refuses("point mass at 20"));
}

}  // namespace
}  // namespace causalgan
