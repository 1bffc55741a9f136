#include "eval/graph_check.h"
#include "data/demo/demo.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// Curved effects, noise that grows with its cause, a rare node, and every kind of cause.
Labels curved_rows(const std::string& dot, int rows, std::uint64_t seed) {
  std::string csv = "age,dose,kind,rare,result,size\n";
  Random random(seed);
  for (int r = 0; r < rows; ++r) {
    const float age = random.normal();
    const float dose = age * age + (1 + std::abs(age)) * random.normal() / 2;
    const float size = std::sin(2 * age) + random.normal() / 3;
    const auto kind = static_cast<int>(random.uniform() * (age > 0 ? 3 : 2));
    const bool rare = random.uniform() < (kind == 1 ? 0.03 : 0.005);
    csv += fmt::format("{},{},k{},{},{},{}\n", age, dose, kind, rare, dose * size + random.normal(),
                       size);
  }
  return labels_from("digraph { " + dot + " }", csv);
}

const std::string kCurved = "age -> dose -> result; age -> size -> result; age -> kind -> rare";

std::vector<std::string> missing_edges(const Labels& data) {
  std::vector<std::string> edges;
  for (const Violation& edge : check_graph(data, 0.05).missing)
    edges.push_back(data.schema[edge.earlier].name + ">" + data.schema[edge.later].name);
  return edges;
}

TEST(GraphCheck, FalseAlarmsAreNoMoreFrequentThanItsLevel) {
  const Labels demo = nine_labels(kDemoRows);
  int discrete = 0;
  int mixed = 0;
  for (std::size_t part = 0; part < 100; ++part) {
    const std::span values = std::span(demo.values).subspan(part * 200 * 9, 200L * 9);
    discrete +=
        check_graph({demo.schema, {values.begin(), values.end()}}, 0.2).violations.empty() ? 0 : 1;
    mixed += check_graph(curved_rows(kCurved, 600, part), 0.2).violations.empty() ? 0 : 1;
  }
  EXPECT_THAT(discrete, testing::AllOf(testing::Le(20), testing::Gt(0)));
  EXPECT_THAT(mixed, testing::AllOf(testing::Le(20), testing::Gt(0)));
  EXPECT_THAT(check_graph(demo, 0.05).violations, testing::IsEmpty());
}

TEST(GraphCheck, NamesTheEdgeThatWasLeftOut) {
  EXPECT_THAT(missing_edges(curved_rows(kCurved, 8000, 1)), testing::IsEmpty());
  EXPECT_THAT(
      missing_edges(curved_rows(
          "age -> dose -> result; age -> size; age -> kind -> rare; dose -> size", 8000, 1)),
      testing::Contains("result>size"));
  EXPECT_EQ(missing_edges(
                curved_rows("dose -> result; age -> size -> result; age -> kind -> rare", 8000, 1))
                .front(),
            "age>dose");
}

TEST(GraphCheck, SizeAndTvdMatchATableWorkedByHand) {
  std::string csv = "a,b\n";  // 40, 10, 10 and 40 rows, where independence expects 25 each
  for (int i = 0; i < 100; ++i)
    csv += fmt::format("{:d},{:d}\n", i >= 50, i >= 60 || (i >= 40 && i < 50));
  const GraphCheck check = check_graph(labels_from("digraph { a; b }", csv), 0.05);
  ASSERT_EQ(check.violations.size(), 1);
  EXPECT_NEAR(check.violations[0].dependence.p_value, std::erfc(std::sqrt(36.0 / 2)), 1e-12);
  EXPECT_NEAR(check.violations[0].dependence.size, 0.56, 0.01);
  EXPECT_NEAR(check.counted_tvd.value_or(0), 0.3, 1e-9);
  EXPECT_NEAR(check_graph(labels_from("digraph { a -> b }", csv), 0.05).counted_tvd.value_or(1), 0,
              1e-9);
}

}  // namespace
}  // namespace causalgan
