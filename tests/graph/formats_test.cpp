#include <fmt/ranges.h>

#include <set>

#include "causalgan/graph/parse_graph.h"
#include "causalgan/graph/writers.h"
#include "support/files.h"
#include "support/property.h"

namespace causalgan {
namespace {

using Edges = std::set<CausalGraph::Edge>;

Edges edges_of(const std::string& text) {
  const auto edges = parse_graph(text, "g").edges();
  return {edges.begin(), edges.end()};
}

auto parsing(const std::string& text) {
  return [text] { parse_graph(text, "g"); };
}

/// A graph, and each format's way to write it.
struct Spelled {
  std::vector<std::string> names;
  Edges edges;

  /// `node` gets the name, its number and its parents; `edge` both names and both numbers.
  std::string write(const std::string& start, const std::string& node, const std::string& middle,
                    const std::string& edge, const std::string& end) const {
    const auto number = [&](const std::string& name) {
      return std::ranges::find(names, name) - names.begin();
    };
    std::string text = start;
    for (const std::string& name : names) {
      std::vector<std::string> parents;
      for (const auto& [from, to] : edges) {
        if (to == name) parents.push_back('"' + from + '"');
      }
      text += fmt::format(fmt::runtime(node), name, number(name),
                          fmt::format("{}", fmt::join(parents, ", ")));
    }
    text += middle;
    for (const auto& [from, to] : edges)
      text += fmt::format(fmt::runtime(edge), from, to, number(from), number(to));
    return text + end;
  }

  std::vector<std::string> in_every_format() const {
    return {
        write("// note\ndigraph {\n", "\"{0}\";\n", "", "\"{0}\" -> \"{1}\";\n", "}"),
        write("# note\ngraph [ directed 1\n", "node [ id {1} label \"{0}\" graphics [ x 1 ] ]\n",
              "", "edge [ source {2} target {3} ]\n", "]"),
        write("<graphml><!-- note --><graph edgedefault='directed'>", "<node id='{0}'/>", "",
              "<edge source='{0}' target='{1}'/>", "</graph></graphml>"),
        write("dag {\nbb=\"0,0,1,1\"\n", "\"{0}\" [pos=\"{1},0\"]\n", "", "\"{1}\" <- \"{0}\"\n",
              "}"),
        write("Graph Nodes:\r\n", "{0};", "\r\n\r\nGraph Edges:\r\n", "{2}. {0} --> {1} dd nl\r\n",
              "\r\nGraph Attributes:\r\nBIC: 1\r\n"),
        write("network n {}\n",
              "variable \"{0}\" {{ type discrete [2] {{<5, a/b}}; }}\nprobability ( \"{0}\" | {2} "
              ") {{}}\n",
              "", "", ""),
        write("Cause,Effect\n", "{0},\n", "", "{0},{1}\n", ""),
        write("# note\n", "{0}\n", "a -> b\n", "{0} -> {1}  # why\n", ""),
        write("g = [\n", "['{0}', [{2}]],  # note\n", "", "", "]")};
  }
};

TEST(GraphFormats, AnyGraphReadsBackFromEveryFormat) {
  expect_property(150, [] {
    Spelled graph{{"a", "b"}, {{"a", "b"}}};
    for (const char* name : {"hair colour", "âge", "p44/42", "x-ray", "dag", "年齢", "7", "A.b"}) {
      if (up_to(2) == 1) continue;
      for (const std::string& earlier : graph.names) {
        if (up_to(3) == 1) graph.edges.emplace(earlier, name);
      }
      graph.names.emplace_back(name);
    }
    std::vector<std::string> texts = graph.in_every_format();
    texts.push_back(graph_to_dot(parse_graph(texts.front(), "g")));
    for (const std::string& text : texts) {
      RC_LOG() << text << '\n';
      RC_ASSERT(edges_of(text) == graph.edges);
      RC_ASSERT(parse_graph(text, "g").nodes().size() == graph.names.size());
    }
  });
}

TEST(GraphFormats, ReadsTheShortWaysToWriteEdges) {
  const Edges expected = {{"a", "c"}, {"b", "c"}, {"c", "d"}};
  for (const char* text :
       {"a -> c -> d\nb->c", "a, b --> c; d <- c", "a → c ← b\rc → d", "{a b} -> c -> d",
        "dag{ {a b} -> c c -> d }", "a,c\nb,c\nc,d\n", "a c {'x': 1, 'y': 2}\nb c {}\nc d {}",
        "Title,\nfrom,to\na,c\nb,c\nc,d", "a\tc\t0.5\nb\tc\t1\nc\td\t2",
        ",to,from,weight\n0,c,a,1\n1,c,b,1\n2,d,c,1",
        "source;target;type\na;c;-->\nc;b;<--\nc;d;Directed", "[('c', ('a', 'b')), ['d', ['c']]]",
        R"(graph[directed 1 node[id "a"] node[id "b"] node[id "c"] node[id "d"]
           edge[source "a" target "c"] edge[source "b" target "c"] edge[source "c" target "d"]])"}) {
    EXPECT_EQ(edges_of(text), expected) << text;
  }
}

TEST(GraphFormats, TakesNamesAndDeclarationsFromAttributes) {
  const CausalGraph gml = parse_graph(
      R"(Creator "igraph" Version 1 graph [ directed 1 node [ id 0 name "&#226;ge &amp; co" range "0,9" ] ])",
      "g");
  const CausalGraph graphml =
      parse_graph(R"(<graphml><key id="k" attr.name="name"/><key id="r" attr.name="range"/>
      <graph edgedefault="directed"><node id="n0"><data key="k">âge &amp; co</data><data key="r">0,9</data></node></graph></graphml>)",
                  "g");
  for (const CausalGraph& graph : {gml, graphml, parse_graph(R"(âge & co [range="0,9"])", "g")}) {
    EXPECT_EQ(graph.nodes().front().name, "âge & co");
    EXPECT_EQ(graph.nodes().front().declared.range, (Range{0, 9}));
    EXPECT_THAT(graph_to_svg(graph), testing::HasSubstr(">âge &amp; co<"));
  }
}

TEST(GraphFormats, RefusesEdgesWithoutADirectionByName) {
  for (
      const char* text :
      {"graph { a -- b }", "digraph { a -> b [dir=none] }", "pdag { a -- b }", "a -- b",
       "from,to,directed\na,b,false",
       R"(graph [ node [ id "a" ] node [ id "b" ] edge [ source "a" target "b" ] ])",
       R"(<graphml><graph edgedefault="directed"><edge source="a" target="b" directed="false"/></graph></graphml>)"}) {
    EXPECT_THAT(parsing(text), refuses("undirected", "a -- b", "cause -> effect")) << text;
  }
  const std::string tetrad = "Graph Nodes:\na;b\nGraph Edges:\n1. ";
  for (const std::string& start : {tetrad, std::string()}) {
    EXPECT_THAT(parsing(start + "a o-> b"), refuses("a o-> b"));
  }
}

TEST(GraphFormats, ExpressHiddenCauses) {
  for (const char* text :
       {"a <-> b", "dag { a <-> b }", "digraph { a -> b [dir=both] }",
        "from,to,type\na,b,bidirected", "Graph Nodes:\na;b\nGraph Edges:\n1. b <-> a",
        "dag { U [latent] a <- U -> b }",
        "dag { U [unobserved,pos=\"1,1\"] V [latent] a <-> U -> V -> b }",
        "digraph { U [observed=no]; U -> {a b} }",
        "Graph Nodes:\na;b;(U)\nGraph Edges:\n1. U --> a\n2. U --> b",
        "U U @0,0\na 1\nb 1\n\nU a b",
        R"(graph [ directed 1 node [ id "U" observed "no" ] node [ id "a" ] node [ id "b" ]
           edge [ source "U" target "a" ] edge [ source "U" target "b" ] ])",
        R"(<graphml><key id="k" for="node" attr.name="latent"/><graph edgedefault="directed">
           <node id="U"><data key="k">true</data></node><edge source="U" target="a"/><edge source="U" target="b"/>
           </graph></graphml>)"}) {
    for (const std::string& form : {std::string(text), graph_to_dot(parse_graph(text, "g"))}) {
      const CausalGraph graph = parse_graph(form, "g");
      EXPECT_THAT(graph.names(), testing::ElementsAre("a", "b")) << form;
      EXPECT_THAT(graph.edges(), testing::IsEmpty()) << form;
      EXPECT_THAT(graph.bidirected_edges(), testing::ElementsAre(testing::Pair("a", "b"))) << form;
    }
  }
}

TEST(GraphFormats, PathsThroughLatentNodesBecomeEdges) {
  const CausalGraph graph = parse_graph("dag { U [latent] x -> U -> {a b} }", "g");
  EXPECT_THAT(graph.edges(),
              testing::ElementsAre(testing::Pair("x", "a"), testing::Pair("x", "b")));
  EXPECT_THAT(graph.bidirected_edges(), testing::ElementsAre(testing::Pair("a", "b")));
  EXPECT_THAT(graph_to_svg(graph),
              testing::AllOf(testing::HasSubstr(">U<"), testing::HasSubstr("dasharray")));
  EXPECT_THAT(parsing("dag { U [latent] a -> U -> a }"), refuses("cycle"));
  EXPECT_THAT(parsing("dag { U [latent] }"), refuses("every node is latent"));
  EXPECT_THAT(
      [] {
        parse_graph("dag { U [latent] a -> image <- U -> a }", "g").without_image_node("image");
      },
      refuses("the image and \"a\" share a hidden cause"));
}

TEST(GraphFormats, NamesTheLineOfAMistake) {
  EXPECT_THAT(parsing("a -> b\nb => c"), refuses("g: line 2", "=> c"));
  EXPECT_THAT(parsing("a -> b\nb ->\nc -> d"), refuses("a name at the end"));
  EXPECT_THAT(parsing("[['a', []],\n [b, []]]"), refuses("line 2", "in quotes"));
  EXPECT_THAT(parsing("Graph Nodes:\na;b\nGraph Edges:\n1. a --> c"), refuses("line 4"));
  EXPECT_THAT(parsing("age,sex,height,weight\n1,2,3,4"), refuses("line 1", "4 fields"));
  EXPECT_THAT(parsing("<graphml>\n<graph>"), refuses("line 2", "XML"));
  EXPECT_THAT(parsing("variable a {}"), refuses("no probability block"));
  EXPECT_THAT(parsing("graph [ directed 1 edge [ source 1 target 2 ] ]"), refuses("no node's id"));
}

TEST(GraphFormats, RefusesWhatPassesALimit) {
  for (const char* start : {"digraph ", "dag ", "variable a "}) {
    EXPECT_THAT(parsing(start + std::string(100'000, '{')), refuses("64 levels"));
  }
  std::string many;
  for (int i = 0; i <= 10'000; ++i) many += fmt::format("n{} ", i);
  EXPECT_THAT(parsing("dag {" + many + "}"), refuses("10,000 nodes"));
  many.resize(6000);
  EXPECT_THAT(parsing(fmt::format("dag {{ {{{0}}} -> {{{0}}} }}", many)),
              refuses("1,000,000 edges"));
  EXPECT_THAT(parsing(std::string(1001, 'x')), refuses("longer than 1000"));
}

TEST(GraphFormats, TheImageNodeLeavesAndMarksItsParents) {
  const CausalGraph graph = parse_graph("a -> b -> X\nc -> X", "g");
  EXPECT_THAT(graph_to_text(graph.without_image_node("X")),
              testing::EndsWith("1 edge\n  a  (does not condition the image)\n  b <- a\n  c\n"));
  EXPECT_THAT([&] { graph.without_image_node("b"); }, refuses("Remove b -> X"));
}

}  // namespace
}  // namespace causalgan
