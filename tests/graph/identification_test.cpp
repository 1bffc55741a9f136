#include "causalgan/graph/effect_formula.h"
#include "causalgan/graph/parse_graph.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

EffectVerdict verdict_on(const std::string& text, const std::string& given = "") {
  const CausalGraph graph = parse_graph(text, "g");
  const auto only = [&](const std::string& name) {
    NodeSet nodes(graph.nodes().size());
    if (!name.empty()) nodes[graph.index_of(name)] = true;
    return nodes;
  };
  return identify_effect(graph.mixed(), only("Y"), only("X"), only(given));
}

TEST(Identification, GivesTheTextbooksFormulas) {
  EXPECT_EQ(verdict_on("X <- Z -> Y; X -> Y").formula, "sum_{Z} [P(Z) * P(Y | Z, X)]");
  EXPECT_EQ(verdict_on("X -> Y; X <-> M <-> Y").formula, "P(Y | X)");
  EXPECT_EQ(verdict_on("X -> M -> Y; X <-> Y").formula,
            "sum_{M} [P(M | X) * sum_{X'} [P(X') * P(Y | X', M)]]");
  const EffectVerdict napkin = verdict_on("W -> Z -> X -> Y; X <-> W <-> Y");
  EXPECT_EQ(napkin.formula,
            "(sum_{W} [P(W) * P(X | W, Z) * P(Y | W, Z, X)] / sum_{W} [P(W) * P(X | W, Z)])");
  EXPECT_THAT(napkin.free_nodes, testing::ElementsAre("Z"));
}

TEST(Identification, AConditionCanHelpOrHarm) {
  const std::string chain = "X -> Z -> Y; X <-> Z";
  EXPECT_FALSE(verdict_on(chain).is_identifiable);
  EXPECT_EQ(verdict_on(chain, "Z").formula, "P(Y | Z)");
  const std::string collider = "X -> Z <- Y; X <-> Z";
  EXPECT_EQ(verdict_on(collider).formula, "P(Y)");
  EXPECT_FALSE(verdict_on(collider, "Z").is_identifiable);
}

TEST(Identification, SaysWhatIsInTheWayAndOnlyRemediesThatWork) {
  EXPECT_THAT(verdict_on("I -> X -> Y; X <-> Y").obstacle,
              testing::AllOf(HasSubstr("What X does to Y"), HasSubstr("(X <-> Y)"),
                             HasSubstr("the common causes of X and Y"), HasSubstr("a mediator")));
  EXPECT_THAT(verdict_on("X -> Y <- W <- X; X <-> Y; X <-> W").obstacle,
              HasSubstr("several hidden causes"));
}

}  // namespace
}  // namespace causalgan
