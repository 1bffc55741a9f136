#include "causalgan/data/tables/labels.h"

#include <fmt/ranges.h>

#include "causalgan/graph/parse_graph.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

/// The labels of a graph with the one node x.
Labels column_of(const std::vector<std::string>& cells, const std::string& attributes = "") {
  return labels_from(fmt::format("digraph {{ x {} }}", attributes),
                     fmt::format("x;unused\n{};NA\n", fmt::join(cells, ";NA\n")));
}

std::vector<std::string> numbers_up_to(int count) {
  std::vector<std::string> cells(count);
  for (int i = 0; i < count; ++i) cells[i] = std::to_string(i);
  return cells;
}

TEST(Labels, InfersBinaryFromItsSpellings) {
  for (const auto& [no, yes] : {std::pair("0", "1"),
                                {"-1", "1"},
                                {"FALSE", "True"},
                                {"no", "Yes"},
                                {"0.0", "1.0"},
                                {"0,0", "1,0"}}) {
    const Labels labels = column_of({yes, no});
    EXPECT_EQ(labels.schema[0].kind, NodeKind::binary) << yes;
    EXPECT_THAT(labels.values, ElementsAre(1, 0)) << yes;
  }
}

TEST(Labels, InfersOtherTextAndFewIntegersAsCategorical) {
  EXPECT_THAT(column_of({"m", "f"}).schema[0].levels, ElementsAre("f", "m"));
  EXPECT_THAT(column_of({"1", "2"}).schema[0].levels, ElementsAre("1", "2"));
  EXPECT_THAT(column_of({"1", "0", "-1"}).schema[0].levels, ElementsAre("-1", "0", "1"));
  const Labels labels = column_of({"10", "none", "9", "10.0"});
  EXPECT_THAT(labels.schema[0].levels, ElementsAre("9", "10", "none"));
  EXPECT_THAT(labels.values, ElementsAre(1, 2, 0, 1));
  EXPECT_EQ(column_of(numbers_up_to(20)).schema[0].kind, NodeKind::categorical);
  EXPECT_EQ(column_of(numbers_up_to(21)).schema[0].kind, NodeKind::continuous);
}

TEST(Labels, StandardisesContinuousValuesAndSpellsThemBack) {
  const Labels labels = column_of({"1000000,5", "1000004.5"});
  EXPECT_THAT(labels.values, ElementsAre(-1, 1));
  EXPECT_EQ(labels.schema[0].format(0.25F), "1000003");
  EXPECT_EQ(labels.schema[0].format(9), "1000004.5");
  EXPECT_THAT(column_of({"2.5", "2.5"}).values, ElementsAre(0, 0));
}

TEST(Labels, ObeysDeclarations) {
  EXPECT_THAT(column_of({"S", "L"}, R"([levels="S,M,L"])").values, ElementsAre(0, 2));
  EXPECT_THAT(column_of({"1", "3"}, "[kind=continuous]").values, ElementsAre(-1, 1));
  EXPECT_EQ(column_of({"1", "3"}, R"([range="0,9"])").schema[0].range, (Range{0, 9}));
  EXPECT_THAT([] { column_of({"S", "XL"}, R"([levels="S,L"])"); },
              refuses("line 3", "\"XL\"", "S, L"));
  EXPECT_THAT([] { column_of({"1", "10"}, R"([range="0,9"])"); }, refuses("line 3", "0 to 9"));
  EXPECT_THAT([] { column_of({"m"}, "[kind=binary]"); }, refuses("\"m\"", "binary"));
  EXPECT_THAT([] { column_of({"0", "-1", "1"}, "[kind=binary]"); }, refuses("0 and -1"));
}

TEST(Labels, NamesWhatIsWrong) {
  EXPECT_THAT(
      [] { labels_from("digraph { Mustahce }", "Male,Mustache\n1,0\n"); },
      refuses(
          R"(graph.dot: node "Mustahce" is not a column of labels.csv. Did you mean "Mustache"?)"));
  for (const char* missing : {"", "NA", "N/A", "NaN", "?"}) {
    EXPECT_THAT([&] { column_of({"a", missing}); }, refuses("line 3", "\"x\"", "missing"));
  }
  std::vector<std::string> typo = numbers_up_to(30);
  typo.emplace_back("3o");
  EXPECT_THAT([&] { column_of(typo); }, refuses("line 32", "\"3o\"", "a number"));
  EXPECT_THAT([] { column_of({"950", "1,250"}); }, refuses("\"1,250\"", "thousands"));
}

TEST(Labels, DropsThousandsSeparatorsWhereTheColumnLeavesOneReading) {
  for (const auto& [small, large] : {std::pair("-12.5", "1,250"),
                                     {"-12,5", "1.250"},
                                     {"-12,5", "1 250,0"},
                                     {"-12.5", "1'250"}}) {
    EXPECT_EQ(column_of({small, large}).schema[0].range, (Range{-12.5, 1250})) << large;
  }
  EXPECT_EQ(column_of({"0.5", "1.250"}).schema[0].range, (Range{0.5, 1.25}));
}

TEST(Labels, WarnsOfLevelsThatLookAlikeAndOfATableCutShort) {
  for (const char* twin : {"Été", "été.", "e\u0301te\u0301"}) {
    const CapturedLog log;
    column_of({"été", twin});
    EXPECT_THAT(log.text, testing::HasSubstr("different levels")) << twin;
  }
  const CapturedLog log;
  labels_from("x", "3\nx y\n1 1\n0 1\n");
  EXPECT_THAT(log.text, testing::HasSubstr("announces 3 rows on its first line but has 2"));
}

TEST(Labels, DropsRowsWithAMissingValueAndSaysWhatShifts) {
  const std::vector<std::string> names = {"x", "y"};
  const auto columns = Table("x,y,unused\n1,a,\n1,NA,\n0,b,\n1,,\n", "t").read(names);
  std::vector<std::int64_t> rows = {0, 1, 2, 3};
  const CapturedLog log;
  handle_missing(columns, Missing::drop, "t", rows);
  EXPECT_THAT(rows, ElementsAre(0, 2));
  EXPECT_EQ(log.text,
            "dropped 2 of 4 rows with a missing value. That shifts P(x=1) from 0.750 to 0.500.\n");
  rows = {1, 3};
  EXPECT_THAT([&] { handle_missing(columns, Missing::drop, "t", rows); }, refuses("0 rows"));
}

TEST(Labels, MakesMissingALevelOfDiscreteNodesOnly) {
  const Table table("x,y,z\nyes,a,0.5\n?,NA,NA\nno,,1.5\n", "t");
  const auto labels_of = [&](const std::string& name) {
    return make_labels({table.read(name)}, parse_graph(name, "g"), "t");
  };
  EXPECT_THAT(labels_of("x").schema[0].levels, ElementsAre("0", "1", "missing"));
  EXPECT_THAT(labels_of("x").values, ElementsAre(1, 2, 0));
  EXPECT_THAT(labels_of("y").values, ElementsAre(0, 1, 1));
  EXPECT_THAT([&] { labels_of("z"); }, refuses("continuous", "--missing drop"));
}

TEST(Labels, EncodesFeatures) {
  const Labels labels =
      labels_from("digraph { a; b; c }", "a,b,c\n0,x,0.5\n1,z,2.5\n1,y,0.5\n0,x,2.5\n");
  EXPECT_THAT(encode_rows(labels.schema, labels.gather(std::array<std::int64_t, 2>{1, 0})),
              ElementsAre(1, 0, 0, 1, 1, -1, 1, 0, 0, -1));
}

}  // namespace
}  // namespace causalgan
