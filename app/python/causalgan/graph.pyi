# scripts/stubs writes this file from graph.py and the program's flags, so do not edit it.
# fmt: off
# ruff: noqa
from typing import Literal
from .options import Number, Repeated, Switch, Text
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
import pandas as pd
from .datasets import Dataset, PathName, Table
__all__ = ['Check', 'Graph', 'Identification', 'built_in', 'check', 'identify', 'show']
@dataclass(frozen=True)
class Graph:
    nodes: list[str]
    edges: list[tuple[str, str]]
    bidirected: list[tuple[str, str]]
    dot: str = field(repr=False)
    @staticmethod
    def from_json(document: Mapping[str, Any], dot: str) -> 'Graph': ...
    def svg(self) -> str: ...
GraphLike = Graph | PathName | Iterable[Any]
@dataclass(frozen=True)
class Check:
    tests: int
    violations: pd.DataFrame
    missing_edges: list[tuple[str, str]]
    details: dict[str, Any] = field(repr=False)
    @property
    def passed(self) -> bool: ...
@dataclass(frozen=True)
class Identification:
    question: str
    identifiable: bool
    formula: str | None
    obstacle: str | None
def graph_text(graph: GraphLike) -> str | None: ...
def write_graph(graph: GraphLike, scratch: Path) -> str: ...
def declare_nodes(graph_file: str, dataset: Dataset,
    options: Mapping[str, Any]) -> list[str]: ...
def built_in() -> pd.DataFrame: ...
def show(graph: GraphLike, *, node: Repeated=None, image_node: Text=None,
    format: Literal['dot', 'json', 'svg', 'text'] | None=None, out: Text=None,
    config: Text=None, progress: Switch=None) -> Graph: ...
def check(graph: GraphLike, data: Table, *, node: Repeated=None, image_node: Text=None,
    missing: Literal['error', 'drop', 'level', 'model'] | None=None,
    labels_from_names: Text=None, sheet: Text=None, join: Repeated=None, map: Repeated=None,
    list_column: Text=None, where: Repeated=None, keep_all_pictures: Switch=None,
    group_by: Text=None, level: Number=None, strict: Switch=None, threads: Number=None,
    config: Text=None, progress: Switch=None) -> Check: ...
def identify(graph: GraphLike, outcome: str | Iterable[str], do: str | Iterable[str],
    given: str | Iterable[str]=(), *, image_node: Text=None, config: Text=None,
    progress: Switch=None) -> Identification: ...
