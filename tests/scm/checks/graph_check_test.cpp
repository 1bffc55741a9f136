#include "causalgan/scm/checks/graph_check.h"
#include "causalgan/data/demo/demo.h"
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

/// Counts the tables, of `tables`, in which the graph z -> x, z -> y fails at the level 0.1. `row`
/// returns z, x and y. With a `group_size`, that many consecutive rows are declared a group.
int alarms_in(int tables, int rows, const std::function<std::array<double, 3>(int, Random&)>& row,
              int group_size = 0) {
  std::vector<std::uint32_t> groups;
  for (int r = 0; r < rows && group_size > 0; ++r) groups.push_back(r / group_size);
  int alarms = 0;
  for (int table = 0; table < tables; ++table) {
    Random random = Random(11).at(table);
    std::string csv = "z,x,y\n";
    for (int r = 0; r < rows; ++r) {
      const auto [z, x, y] = row(r, random);
      csv += fmt::format("{},{},{}\n", z, x, y);
    }
    const Labels data = labels_from("digraph { z -> x; z -> y }", csv);
    alarms += check_graph(data, 0.1, groups).violations.empty() ? 0 : 1;
  }
  return alarms;
}

TEST(GraphCheck, OutliersNeitherHideADependenceNorInventOne) {
  for (const int wild : {0, 1, 2}) {
    const auto with_effect = [wild](double effect) {
      return [=](int r, Random& random) {
        const double z = random.normal();
        const double noise = random.normal();
        std::array row = {z, z + noise, 2 * z + effect * noise + random.normal()};
        if (r < 3) row[wild] = 9999.0 * (r + 1);
        return row;
      };
    };
    EXPECT_LE(alarms_in(50, 500, with_effect(0)), 9) << wild;
    EXPECT_EQ(alarms_in(10, 500, with_effect(0.5)), 10) << wild;
  }
}

TEST(GraphCheck, LinearRelationsWithHeavyTailsOrLittleNoisePass) {
  for (const double noise : {1.0, 0.01}) {
    EXPECT_LE(alarms_in(50, 500,
                        [&](int, Random& random) {
                          const double z = std::exp(1.5 * random.normal());
                          return std::array{z, z + noise * random.normal() / random.uniform(),
                                            noise * random.normal() - z};
                        }),
              9)
        << noise;
  }
}

TEST(GraphCheck, SkipsNodesThatTheirCausesDetermine) {
  const std::vector<std::function<std::array<double, 3>(double)>> relations = {
      [](double z) { return std::array{z, z / 2, 0.8 * z}; },
      [](double z) { return std::array{z, std::round(z * 5e3) / 1e4, std::round(z * 5e3) / 1e3}; },
      [](double z) { return std::array{z, std::exp(z), std::abs(z)}; },
      [](double z) { return std::array{z, std::sin(2 * z), std::tanh(z)}; },
      [](double z) { return std::array{z, z > 0 ? 1.0 : 0, z > 0 ? 0 : 1.0}; }};
  for (std::size_t i = 0; i < relations.size(); ++i)
    EXPECT_EQ(
        alarms_in(10, 1000, [&](int, Random& random) { return relations[i](random.normal()); }), 0)
        << i;
}

TEST(GraphCheck, RoundedFormulasOfTwoCausesKeepItsLevel) {
  const std::string dot =
      "digraph { height -> index; weight -> index; height -> area; weight -> area }";
  Random random(4);
  int alarms = 0;
  for (int table = 0; table < 60; ++table) {
    std::string csv = "height,weight,index,area\n";
    for (int r = 0; r < 2000; ++r) {
      const double height = 1.7 + 0.1 * random.normal();
      const double weight = 75 + 12 * random.normal();
      csv += fmt::format("{},{},{:.1f},{:.2f}\n", height, weight, weight / height / height,
                         std::sqrt(weight * height / 36));
    }
    alarms += missing_edges(labels_from(dot, csv)).empty() ? 0 : 1;
  }
  // The level of 0.05 allows 3 alarms on average.
  EXPECT_LE(alarms, 6);
}

TEST(GraphCheck, KeepsItsLevelAndItsPowerWhenRowsComeInGroups) {
  constexpr int kSize = 15;
  for (const bool discrete : {false, true}) {
    // Each group has its own levels of x and y, and `effect` ties the rows' own noises together.
    const auto with_effect = [discrete](double effect) {
      return [=, u = 0.0, v = 0.0](int r, Random& random) mutable {
        if (r % kSize == 0) {
          u = random.normal();
          v = random.normal();
        }
        const double z = discrete ? std::round(random.uniform()) : random.normal();
        const double noise = random.normal();
        std::array row = {z, z + u + noise / 2, z + v + effect * noise + random.normal() / 2};
        for (const int n : {1, 2}) row[n] = !discrete ? row[n] : row[n] > 0.5 ? 1 : 0;
        return row;
      };
    };
    EXPECT_GE(alarms_in(20, 60 * kSize, with_effect(0)), 5) << discrete;
    EXPECT_LE(alarms_in(60, 60 * kSize, with_effect(0), kSize), 10) << discrete;
    EXPECT_GE(alarms_in(10, 200 * kSize, with_effect(2), kSize), 9) << discrete;
  }
}

}  // namespace
}  // namespace causalgan
