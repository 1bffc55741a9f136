#include "causalgan/graph/parse_graph.h"
#include "causalgan/graph/writers.h"
#include "support/files.h"
#include "support/property.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

std::string plain_form(const std::string& text) {
  return graph_to_json(parse_graph(text, "g"));
}

TEST(OtherTools, NumberedDotNodesTakeTheirLabelsAndEdgesTheirEnds) {
  const std::string nodes = "digraph { label=title; 0 [label=dose]; 1 [label=pain]; ";
  const auto with_ends = [&](const char* tail, const char* head) {
    return fmt::format("{}0 -> 1 [label=x, dir=both, arrowtail={}, arrowhead={}] }}", nodes, tail,
                       head);
  };
  EXPECT_EQ(plain_form(with_ends("none", "normal")), plain_form("dose -> pain"));
  EXPECT_EQ(plain_form(with_ends("normal", "none")), plain_form("pain -> dose"));
  EXPECT_THAT([&] { plain_form(with_ends("none", "none")); }, refuses("undirected"));
  EXPECT_THAT([&] { plain_form(with_ends("odot", "normal")); }, refuses("direction is open"));
  EXPECT_EQ(plain_form(with_ends("normal", "normal")), plain_form("dose <-> pain"));
  EXPECT_EQ(plain_form(R"(digraph { a [label="An a"]; a -> b })"), plain_form("a -> b"));
  EXPECT_EQ(parse_graph(nodes + "}", "g", /*reads_labels=*/false).names().front(), "0");
}

TEST(OtherTools, MatricesAndOldDagittyGiveBackAnyGraph) {
  expect_property(100, [] {
    const int size = 1 + up_to(5);
    const std::string separator = one_of(std::array{",", ";", "\t", " "});
    const bool names_rows = up_to(2) == 1;
    std::string arrows;
    std::string header = names_rows && separator != " " ? separator : "";
    std::string rows;
    std::string statuses;
    std::string children;
    for (int i = size; i > 0; --i) {
      arrows += fmt::format("n{} [x]\n", i);
      header += fmt::format("n{}{}", i, i > 1 ? separator : "\n");
      rows += names_rows ? fmt::format("n{}{}", i, separator) : "";
      statuses += fmt::format("%6e{} {} @0.1,-2\r\n", i, one_of(std::array{"1", "E", "O", "A"}));
      children += fmt::format("\nn{}", i);
      for (int j = size; j > 0; --j) {
        const bool has_edge = i < j && up_to(2) == 1;
        rows +=
            (has_edge ? one_of(std::array{"1", "0.5", "TRUE"}) : "0") + (j > 1 ? separator : "\n");
        arrows += has_edge ? fmt::format("n{} -> n{}\n", i, j) : "";
        children += has_edge ? fmt::format(" n{}", j) : "";
      }
    }
    RC_ASSERT(plain_form(header + rows) == plain_form(arrows));
    RC_ASSERT(plain_form(statuses + children) == plain_form(arrows));
  });
}

TEST(OtherTools, AMatrixSaysHowItWasReadOrIsRefused) {
  const CapturedLog log;
  EXPECT_EQ(plain_form(",a,b\na,0,1\nb,-1,0\n"), plain_form("b -> a"));
  EXPECT_EQ(plain_form("from,to,weight\n1,2,0.5\n2,3,1\n1,3,1\n"),
            plain_form("1 -> 2 -> 3; 1 -> 3"));
  EXPECT_EQ(log.text, "");
  EXPECT_EQ(plain_form(",a,b\nb,0,0\na,0,1\n"), plain_form("a -> b"));
  EXPECT_THAT(log.text, HasSubstr("each row causing"));
  EXPECT_EQ(plain_form("My study;;;\r;a;b;\rA;;1;\rB;;;\r"), plain_form("a -> b"));
  EXPECT_EQ(plain_form("a E @0,0\rb O @1,1\r\ra b\r"), plain_form("a -> b"));
  EXPECT_THAT([] { plain_form(",a,b\na,0,1\nb,1,0\n"); }, refuses("a -- b"));
  EXPECT_THAT([] { plain_form("0,1,0\n0,0,1\n0,0,0\n"); }, refuses("names of its nodes"));
}

TEST(OtherTools, SelectionNodesAndTwinNamesGetWarnings) {
  const CapturedLog log;
  plain_form("dag { S [selected]  Age -> S <- age  \u00e9 -> e\u0301 }");
  EXPECT_THAT(log.text, HasSubstr("\"S\" is a selection node"));
  EXPECT_THAT(log.text, HasSubstr("\"Age\" and \"age\" differ only"));
  EXPECT_THAT(log.text, HasSubstr("\"e\u0301\" and \"\u00e9\" differ only"));
}

TEST(OtherTools, BackslashesSurviveOurOwnDot) {
  const CausalGraph graph = parse_graph("source,target\nends\\,\"a\\\"\"\\\\b\"\n", "g");
  EXPECT_THAT(parse_graph(graph_to_dot(graph), "g").names(),
              testing::ElementsAre("ends\\", R"(a\"\\b)"));
}

}  // namespace
}  // namespace causalgan
