#include "causalgan/scm/query/overlap.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// Returns a study with six covariates. Its treatment is a coin's toss, except that with
/// `spares_the_old`, nobody above the age of 60 is treated.
Labels study_rows(int rows, bool spares_the_old, std::uint64_t seed) {
  std::string csv = "age,b,c,d,dose,e,t,y\n";
  Random random(seed);
  for (int r = 0; r < rows; ++r) {
    const float age = random.uniform(20, 80);
    csv += fmt::format("{},{:d},{:d},{},{},{},{:d},{}\n", age, random.uniform() < 0.5,
                       random.uniform() < 0.2, random.normal(), random.uniform(1, 5),
                       std::max(1000 * random.normal(), 0.0F),
                       random.uniform() < 0.5 && (!spares_the_old || age <= 60), random.normal());
  }
  return labels_from("digraph { age -> y; b -> y; c -> y; d -> y; dose -> y; e -> y; t -> y }",
                     csv);
}

/// Returns the warnings for setting one node to each of `numbers` in all of the data's rows.
std::vector<std::string> gaps_of_setting(const Labels& data, const std::string& name,
                                         const std::vector<double>& numbers) {
  const std::size_t nodes = data.schema.size();
  const auto node = std::ranges::find(data.schema, name, &Variable::name) - data.schema.begin();
  std::vector<bool> moved(nodes);
  moved[node] = true;
  std::vector values(numbers.size(), data.values);
  std::vector<Overlap::Cases> actions;
  for (std::size_t a = 0; a < numbers.size(); ++a) {
    for (std::size_t i = node; i < data.values.size(); i += nodes)
      values[a][i] = data.schema[node].standardise(numbers[a]);
    actions.push_back({values[a], std::vector(nodes, true), moved});
  }
  return Overlap(data.schema, Overlap(data).to_json_text()).gaps(actions);
}

TEST(Overlap, IsSilentInARandomisedTrial) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const Labels data = study_rows(seed < 5 ? 150 : 600, false, seed);
    EXPECT_THAT(gaps_of_setting(data, "t", {0, 1}), testing::IsEmpty());
    EXPECT_THAT(gaps_of_setting(data, "dose", {3}), testing::IsEmpty());
  }
}

TEST(Overlap, NamesTheAgesThatAreNeverTreated) {
  const Labels data = study_rows(600, true, 1);
  EXPECT_THAT(gaps_of_setting(data, "t", {0}), testing::IsEmpty());
  EXPECT_THAT(
      gaps_of_setting(data, "t", {0, 1}),
      testing::ElementsAre(testing::ContainsRegex("age from 6[0-9.]+ to (7[0-9.]+|80), t=1")));
}

TEST(Overlap, WarnsOnceOfTwoDosesFarOutsideTheData) {
  EXPECT_THAT(gaps_of_setting(study_rows(600, false, 1), "dose", {40, 50}),
              testing::ElementsAre(testing::AllOf(testing::HasSubstr("100%"),
                                                  testing::HasSubstr("such as dose=40:"))));
}

TEST(Overlap, ReadsAFileWithoutCounts) {
  const Schema schema = labels_from("digraph { a -> b }", "a,b\n0,0\n1,1\n").schema;
  const Overlap overlap(
      schema, R"({"a":{"covered":[[]],"rare_share":0},"b":{"covered":[[0]],"rare_share":0}})");
  const auto gaps = [&](const std::vector<float>& values, const std::vector<bool>& used) {
    return overlap.gaps(std::array{Overlap::Cases{values, used, std::vector(used.size(), true)}});
  };
  EXPECT_THAT(gaps(std::vector<float>{0, 1}, {true, true}), testing::IsEmpty());
  EXPECT_THAT(gaps(std::vector<float>{1, 1}, {true, true}),
              testing::ElementsAre(testing::HasSubstr("a=1")));
}

}  // namespace
}  // namespace causalgan
