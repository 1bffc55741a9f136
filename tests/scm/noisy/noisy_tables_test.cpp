#include "causalgan/scm/noisy/table_regressions.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// The nodes a, b and c are discrete, with 2, 3 and 2 levels, and d is the child of a number.
Schema schema_to_count() {
  return labels_from("digraph { a -> b; a -> c; b -> c; c -> x; x -> d }",
                     "a,b,c,x,d\n0,u,0,0.1,0\n1,v,1,0.7,1\n0,w,1,1.9,0\n")
      .schema;
}

TEST(NoisyTables, OnlySmallDiscreteFamiliesAreCountedAndEachOnce) {
  const Schema schema = schema_to_count();
  const TablePlan all(schema, 12);
  EXPECT_THAT(all.is_counted, testing::ElementsAre(true, true, true, false, false));
  ASSERT_EQ(all.tables.size(), 1) << "the family of c holds those of a and b";
  EXPECT_EQ(all.tables[0].cells, 12);
  EXPECT_THAT(TablePlan(schema, 11).is_counted,
              testing::ElementsAre(true, true, false, false, false));
  EXPECT_EQ(TablePlan(schema, 1).counted_nodes(), 1) << "a root is always counted";
  EXPECT_EQ(TablePlan(schema, 0).counted_nodes(), 0);
}

TEST(NoisyTables, NegativeCountsAreTakenFromTheOthersAndNothingIsRuledOut) {
  const Schema schema = labels_from("digraph { b }", "b\nu\nv\nw\n").schema;
  const TablePlan plan(schema, 8);
  EXPECT_THAT(estimate_families(plan, schema, {{100, 50, -10}}, 1e-6)[0],
              testing::Pointwise(testing::FloatNear(1e-3), {95.F, 45.F, 0.F}));
  EXPECT_THAT(estimate_families(plan, schema, {{-3, -8, -10}}, 5)[0],
              testing::Each(testing::Gt(0)));
}

TEST(NoisyTables, TheFittedMechanismsDrawTheCountedDistribution) {
  Schema schema = schema_to_count();
  const TablePlan plan(schema, 12);
  const std::vector<float> counts = {900, 100, 5, 495, 1000, 1000, 40, 10, 3000, 450, 600, 2400};
  Regressions regressions = regressions_of_tables(plan, schema, {counts}, 1e-3, 0, 1);
  regressions.resize(3);
  schema.resize(3);

  constexpr int kRows = 100'000;
  const Scm scm = scm_of(schema, regressions);
  const std::vector<float> values =
      scm.generate(kRows, [](std::int64_t r) { return Random(1).at(r); });
  std::vector<double> drawn(counts.size());
  for (std::size_t i = 0; i < values.size(); i += schema.size())
    ++drawn.at(std::lround(6 * values[i] + 2 * values[i + 1] + values[i + 2]));
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    EXPECT_NEAR(drawn[cell], 10 * counts[cell], 4 * std::sqrt(10 * counts[cell])) << cell;
}

}  // namespace
}  // namespace causalgan
