"""Shows and checks causal graphs, and decides whether data can tell the effect of an action.

A graph may be a list of (cause, effect) pairs, a NetworkX DiGraph, text in any format that the
program reads, a file, or the name of a built-in graph.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .datasets import Dataset, PathName, Table, is_path
from .errors import InputError
from .options import make_request, takes_flags_of
from .results import html_page
from .server import shared

__all__ = ["Check", "Graph", "Identification", "built_in", "check", "identify", "show"]

_ATTRIBUTES = ("kind", "levels", "range", "traits", "latent", "unobserved", "hidden", "observed")


@dataclass(frozen=True)
class Graph:
    """A graph as the program reads it. A notebook draws it."""

    nodes: list[str]
    """The observed nodes, parents first."""
    edges: list[tuple[str, str]]
    bidirected: list[tuple[str, str]]
    """The pairs of nodes that share a hidden cause."""
    dot: str = field(repr=False)

    @staticmethod
    def from_json(document: Mapping[str, Any], dot: str) -> "Graph":
        edges, shared_causes = document["edges"], document.get("bidirected", [])
        return Graph(
            document["nodes"], [(a, b) for a, b in edges], [(a, b) for a, b in shared_causes], dot
        )

    def svg(self) -> str:
        with shared.scratch() as scratch:
            file = write_graph(self, scratch)
            request = make_request("graph show", {}, graph=file, format="svg", json=None)
            return shared.run(request).output

    _repr_svg_ = svg


GraphLike = Graph | PathName | Iterable[Any]


@dataclass(frozen=True)
class Check:
    """The independences that a graph implies, and that the data contradicts."""

    tests: int
    violations: pd.DataFrame
    missing_edges: list[tuple[str, str]]
    """Edges that would mend the violations."""
    details: dict[str, Any] = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.violations.empty

    def _repr_html_(self) -> str:
        title = (
            f"Of {self.tests} independences that the graph implies, {len(self.violations)} fail."
        )
        return html_page(title, "" if self.passed else self.violations.to_html())


@dataclass(frozen=True)
class Identification:
    """Whether data can decide an effect. It has a formula if so, and otherwise an obstacle."""

    question: str
    identifiable: bool
    formula: str | None
    obstacle: str | None

    def _repr_html_(self) -> str:
        if self.identifiable:
            return html_page(f"{self.question} is identifiable. It equals {self.formula}")
        return html_page(f"{self.question} is not identifiable. {self.obstacle}")


def _quoted(name: object) -> str:
    return '"' + str(name).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _node_line(name: object, data: Mapping[str, Any]) -> str:
    def text(value: object) -> str:
        return _quoted(",".join(map(str, value)) if isinstance(value, list | tuple) else value)

    attributes = ", ".join(f"{key}={text(data[key])}" for key in _ATTRIBUTES if key in data)
    return _quoted(name) + (f" [{attributes}]" if attributes else "")


def _as_dot(graph: Any) -> str:
    lines = []
    if hasattr(graph, "is_directed"):
        if not graph.is_directed():
            raise InputError("the NetworkX graph is undirected, but a causal graph is a DiGraph")
        lines = [_node_line(name, data) for name, data in graph.nodes(data=True)]
        graph = graph.edges()
    elif isinstance(graph, Mapping | pd.DataFrame) or not isinstance(graph, Iterable):
        raise TypeError(
            "a graph is a list of (cause, effect) pairs, a NetworkX DiGraph, text or a path, and "
            f"not {type(graph).__name__}"
        )
    for item in graph:
        ends = [item] if isinstance(item, str) or not isinstance(item, Iterable) else list(item)
        if len(ends) not in (1, 2):
            raise InputError(f"an edge is a (cause, effect) pair, and not {item!r}")
        lines.append(" -> ".join(map(_quoted, ends)))
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def graph_text(graph: GraphLike) -> str | None:
    """Returns the text of a graph that is in memory, and None for a file or a built-in graph."""
    if isinstance(graph, Graph):
        return graph.dot
    if isinstance(graph, str):
        is_text = any(sign in graph for sign in ("->", "<-", "\n", "{", "["))
        return graph if is_text and not os.path.exists(graph) else None
    return None if is_path(graph) else _as_dot(graph)


def write_graph(graph: GraphLike, scratch: Path) -> str:
    """Returns the value of --graph, after writing a graph that is in memory into `scratch`."""
    if (text := graph_text(graph)) is None:
        return str(graph)
    (scratch / "graph.dot").write_text(text, encoding="utf-8")
    return str(scratch / "graph.dot")


def declare_nodes(graph_file: str, dataset: Dataset, options: Mapping[str, Any]) -> list[str]:
    """Returns the values of --node that the frame calls for, and then the user's own.

    The list is empty if the frame calls for none.
    """
    if not dataset.declarations([str(name) for name in dataset.frame.columns]):
        return []
    own = {name: options.get(name) for name in ("node", "image_node")}
    given = [text for flag, text in make_request("graph show", own).settings if flag == "node"]
    graph = show(graph_file, **own)
    undeclared = [name for name in graph.nodes if f"  {_quoted(name)} [kind" not in graph.dot]
    found = [f"{name}:{kind}" for name, kind in dataset.declarations(undeclared).items()]
    return found + given if found else []


def built_in() -> pd.DataFrame:
    """Lists the built-in graphs, with their numbers of nodes and edges."""
    return pd.DataFrame(shared.run(make_request("graph list", {})).json()["graphs"])


@takes_flags_of("graph show")
def show(graph: GraphLike, **options: Any) -> Graph:
    """Reads a graph. With `out`, it also writes the graph to that file."""
    with shared.scratch() as scratch:
        own = {"graph": write_graph(graph, scratch), "json": None}
        if options.get("out") is not None:
            shared.run(make_request("graph show", options, **own))
        parsed, dot = (
            shared.run(make_request("graph show", options, **own, out=None, format=form))
            for form in ("json", "dot")
        )
    return Graph.from_json(parsed.json(), dot.output)


@takes_flags_of("graph check")
def check(graph: GraphLike, data: Table, **options: Any) -> Check:
    """Tests the independences that a graph implies against a DataFrame or a dataset's path."""
    with shared.scratch() as scratch:
        file = write_graph(graph, scratch)
        if is_path(data):
            request = make_request("graph check", options, graph=file, data=data)
        else:
            dataset = Dataset(Dataset.of(data, None).frame)
            nodes = declare_nodes(file, dataset, options) or options.get("node")
            own = {"graph": file, "data": dataset.write(scratch), "node": nodes}
            request = make_request("graph check", options, **own)
            request.reword = dataset.reword
        reply = shared.run(request)
    found = reply.json()
    if reply.status != 0:
        raise InputError(f"the data contradicts the graph, which lacks {found['missing_edges']}")
    violations = pd.DataFrame(found["violations"], columns=["nodes", "given", "size", "p_value"])
    return Check(found["tests"], violations, [(a, b) for a, b in found["missing_edges"]], found)


@takes_flags_of("graph identify")
def identify(
    graph: GraphLike,
    outcome: str | Iterable[str],
    do: str | Iterable[str],
    given: str | Iterable[str] = (),
    **options: Any,
) -> Identification:
    """Says whether data can decide the effect on the nodes `outcome` of acting on those of `do`."""
    outcomes, actions, seen = (
        [names] if isinstance(names, str) else list(names) for names in (outcome, do, given)
    )
    with shared.scratch() as scratch:
        own = {"graph": write_graph(graph, scratch), "outcome": outcomes, "given": seen}
        found = shared.run(make_request("graph identify", options, do=actions, **own)).json()
    return Identification(
        found["of"], found["identifiable"], found["formula"], found.get("obstacle")
    )
