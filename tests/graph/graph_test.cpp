#include "causalgan/graph/load_graph.h"
#include "causalgan/graph/parse_graph.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

/// Each node as "name:parent,parent", in the graph's order.
std::vector<std::string> outline(const CausalGraph& graph) {
  std::vector<std::string> lines;
  for (const CausalGraph::Node& node : graph.nodes()) {
    std::string& line = lines.emplace_back(node.name + ":");
    for (const int parent : node.parents) line += graph.nodes()[parent].name + ",";
    line.pop_back();
  }
  return lines;
}

auto reading(const std::string& dot) {
  return [dot] { parse_graph(dot, "g.dot"); };
}

TEST(Graph, ReadsChainsQuotesCommentsAndLoneNodes) {
  const CausalGraph graph = parse_graph(
      "digraph G { rankdir=LR // a comment\n z -> \"é b\" -> a; z -> a [color=red]; z -> a; m }",
      "g");
  EXPECT_THAT(outline(graph), ElementsAre("m", "z", "é b:z", "a:z,é b"));
}

TEST(Graph, TheOrderDoesNotDependOnTheFile) {
  EXPECT_EQ(outline(parse_graph("digraph { b -> c; a -> c; a -> d }", "g")),
            outline(parse_graph("digraph { d; a -> {d c}; b -> c }", "g")));
}

TEST(Graph, ReadsDeclarations) {
  const CausalGraph graph = parse_graph(
      R"(digraph { a [kind=binary]; b [levels="x, y,z"]; c [range="-1,2.5"]; d })", "g");
  EXPECT_EQ(graph.nodes()[0].declared.kind, NodeKind::binary);
  EXPECT_EQ(graph.nodes()[1].declared.kind, NodeKind::categorical);
  EXPECT_THAT(graph.nodes()[1].declared.levels, ElementsAre("x", "y", "z"));
  EXPECT_EQ(graph.nodes()[2].declared.range, (Range{-1, 2.5}));
  EXPECT_EQ(graph.nodes()[3].declared.kind, std::nullopt);
}

TEST(Graph, ReadsTheNodeFlag) {
  const auto [name, declared] = parse_node_flag("a:b:categorical:10:30,11:00");
  EXPECT_EQ(name, "a:b");
  EXPECT_THAT(declared.levels, ElementsAre("10:30", "11:00"));
  EXPECT_EQ(parse_node_flag("x:continuous").second.kind, NodeKind::continuous);
  EXPECT_THAT([] { parse_node_flag("x:real"); }, refuses("x:real", "NAME:continuous"));
}

TEST(Graph, SpellsOutACycleAndNothingElse) {
  EXPECT_THAT(reading("digraph { root -> x -> y -> z -> x; z -> after }"),
              refuses("g.dot", "cycle: z -> x -> y -> z."));
  EXPECT_THAT(reading("digraph { a -> a }"), refuses("cycle: a -> a."));
}

TEST(Graph, RefusesWhatIsNotACausalGraph) {
  EXPECT_THAT(reading("digraph { a -> b [dir=back] }"), refuses("a -> b", "dir=back"));
  EXPECT_THAT(reading("digraph { a -> }"), refuses("g.dot", "not valid DOT"));
  EXPECT_THAT(reading(""), refuses("no nodes"));
  EXPECT_THAT(reading("digraph { }"), refuses("no nodes"));
  EXPECT_THAT(reading("digraph { a [kind=real] }"), refuses("\"a\"", "\"real\""));
  EXPECT_THAT(reading(R"(digraph { a [range="2,1"] })"), refuses("\"2,1\""));
  EXPECT_THAT(reading(R"(digraph { a [levels="x,x"] })"), refuses("\"x,x\""));
  EXPECT_THAT(reading(R"(digraph { a [kind=binary, range="0,1"] })"), refuses("continuous"));
  EXPECT_THAT([] { load_graph("nothing"); }, refuses("\"nothing\"", "big_causal_graph"));
}

TEST(Graph, ShipsThePapersGraphs) {
  EXPECT_THAT(
      outline(load_graph("big_causal_graph")),
      ElementsAre("Male", "Young", "Bald:Male,Young", "Eyeglasses:Young", "Mustache:Male,Young",
                  "Smiling:Male,Young", "Mouth_Slightly_Open:Young,Smiling",
                  "Narrow_Eyes:Male,Young,Smiling", "Wearing_Lipstick:Male,Young"));
  const CausalGraph complete = load_graph("complete_big_causal_graph");
  ASSERT_EQ(complete.nodes().size(), 9);
  for (std::size_t n = 0; n < 9; ++n) EXPECT_EQ(complete.nodes()[n].parents.size(), n);
}

}  // namespace
}  // namespace causalgan
