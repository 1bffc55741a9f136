import networkx as nx
import pytest
from conftest import EDGES, weather

import causalgan


def test_every_form_gives_the_same_graph(tmp_path):
    (tmp_path / "g.txt").write_text("season -> rain -> wet grass\nrain -> depth")
    text = (tmp_path / "g.txt").read_text()
    for form in (EDGES, nx.DiGraph(EDGES), text, "g.txt", tmp_path / "g.txt"):
        graph = causalgan.graph.show(form)
        assert sorted(graph.edges) == sorted(EDGES)
    assert causalgan.graph.show(graph) == graph
    assert "wet grass" in graph._repr_svg_()
    assert "big_causal_graph" in list(causalgan.graph.built_in()["name"])


def test_quotes_and_backslashes_in_names():
    edges = [('a "b"', "c\\"), ("c\\", "d\\n")]
    assert causalgan.graph.show(edges).edges == edges


def test_a_latent_node_of_networkx_is_a_hidden_cause():
    graph = nx.DiGraph([("x", "y"), ("u", "x"), ("u", "y")])
    assert causalgan.graph.identify(graph, "y", do="x").identifiable
    graph.nodes["u"]["latent"] = True
    verdict = causalgan.graph.identify(graph, "y", do="x")
    assert not verdict.identifiable and verdict.obstacle


def test_an_unidentified_answer_is_refused_or_marked():
    graph = "rain -> wet grass; rain <-> wet grass"
    run = causalgan.train(graph, weather(), steps=10, replicates=0)
    with pytest.raises(causalgan.InputError, match="identif"):
        run.query("wet grass", do={"rain": True})
    options = {"do": {"rain": True}, "allow_unidentified": True}
    for ask in (run.sample, run.counterfactual, lambda **o: run.query("wet grass", **o)):
        with pytest.warns(causalgan.CausalGanWarning, match="NOT IDENTIFIABLE"):
            result = ask(**options)
        assert not result.identifiable and "NOT IDENTIFIABLE" in result._repr_html_()
    with pytest.warns(causalgan.CausalGanWarning, match="NOT IDENTIFIABLE"):
        assert not run.sample(out="marked.csv", **options).identifiable
    assert run.sample().identifiable and run.sample(out="beside.csv").identifiable


def test_check_finds_a_missing_edge():
    assert causalgan.graph.check(EDGES, weather(500)).passed
    found = causalgan.graph.check([*EDGES[1:], "wet grass"], weather(500))
    assert not found.passed and {"rain", "wet grass"} in [set(x) for x in found.missing_edges]


@pytest.mark.parametrize(
    "graph, message",
    [(nx.Graph(EDGES), "undirected"), ([("a", "b", "c")], "pair"), (["ab", ("a", "a")], "cycle")],
)
def test_bad_graphs(graph, message):
    with pytest.raises(causalgan.InputError, match=message):
        causalgan.graph.show(graph)
