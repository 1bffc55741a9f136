"""Three continuous variables from random cubics along a graph, fitted with each of the graphs."""

import csv
import itertools
import math
import random
import statistics
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from .program import on_every_core, run

NODES = ("X1", "X2", "X3")
BINS = 10
MARGIN = 0.05  # as in the original, the data spans 0.05 to 0.95

Graph = dict[str, tuple[str, ...]]  # maps each node to its parents; parents are listed first
Row = Sequence[float]

GRAPHS: dict[str, Graph] = {
    "line": {"X1": (), "X2": ("X1",), "X3": ("X2",)},
    "collider": {"X1": (), "X3": (), "X2": ("X1", "X3")},
    "complete": {"X1": (), "X2": ("X1",), "X3": ("X1", "X2")},
}


class Cubic:
    """A random polynomial of degree 3 that maps the unit cube onto about 0 to 1."""

    def __init__(self, inputs: int, rng: random.Random) -> None:
        # Each ordered triple of 1 and the inputs has a coefficient from -1 to 1.
        self.terms: dict[tuple[int, ...], float] = {}
        for triple in itertools.product(range(inputs + 1), repeat=3):
            term = tuple(sorted(triple))
            self.terms[term] = self.terms.get(term, 0) + rng.uniform(-1, 1)
        grid = itertools.product([i / 20 for i in range(21)], repeat=inputs)
        values = [self.unscaled(point) for point in grid]
        self.low, self.span = min(values), max(values) - min(values)

    def unscaled(self, inputs: Row) -> float:
        x = (1.0, *inputs)
        return sum(weight * x[i] * x[j] * x[k] for (i, j, k), weight in self.terms.items())

    def __call__(self, inputs: Row) -> float:
        return (self.unscaled(inputs) - self.low) / self.span


def draw_rows(graph: Graph, seed: int, count: int) -> list[Row]:
    """A node is a cubic of its parents and of uniform noise. The seed decides the cubics."""
    rng = random.Random(seed)
    cubics = {node: Cubic(len(parents) + 1, rng) for node, parents in graph.items()}
    rows: list[Row] = []
    for _ in range(count):
        row: dict[str, float] = {}
        for node, parents in graph.items():
            row[node] = cubics[node]([*(row[parent] for parent in parents), rng.random()])
        rows.append([MARGIN + (1 - 2 * MARGIN) * row[node] for node in NODES])
    return rows


def total_variation(a: Sequence[Row], b: Sequence[Row]) -> float:
    """Returns the TVD between two sets of rows, over 10 x 10 x 10 bins of the unit cube."""
    first, second = (Counter(tuple(math.floor(x * BINS) for x in row) for row in r) for r in (a, b))
    return sum(abs(first[cell] / len(a) - second[cell] / len(b)) for cell in first | second) / 2


def fit(rows: Sequence[Row], graph: Graph, seed: int) -> list[Row]:
    """Trains the default controller on the rows, and returns equally many samples."""
    with tempfile.TemporaryDirectory() as name:
        data, dot, out = (Path(name, file) for file in ("rows.csv", "graph.dot", "run"))
        data.write_text("\n".join(",".join(map(str, row)) for row in [NODES, *rows]))
        edges = (f"{parent} -> {node};" for node, parents in graph.items() for parent in parents)
        dot.write_text(f"digraph {{ {' '.join(edges)} }}")
        run(
            "pretrain", "--graph", dot, "--data", data, "--out", out, "--seed", seed, "--threads", 1
        )
        samples = csv.DictReader(run("sample", out, "-n", len(rows)).splitlines())
    return [[float(row[node]) for node in NODES] for row in samples]


def trial(truth: str, seed: int, count: int) -> dict[str, float]:
    """Returns the TVD from fresh data for each fitted graph, and for the training rows."""
    rows = draw_rows(GRAPHS[truth], seed, 2 * count)
    training, fresh = rows[:count], rows[count:]
    fitted = {name: fit(training, graph, seed) for name, graph in GRAPHS.items()}
    return {name: total_variation(fresh, r) for name, r in {**fitted, "floor": training}.items()}


def reproduce(draws: int, count: int, out: Path) -> str:
    """Writes synthetic.csv, and returns a table."""
    jobs = [(truth, seed) for truth in GRAPHS for seed in range(draws)]
    trials = dict(zip(jobs, on_every_core(lambda job: trial(*job, count), jobs), strict=True))
    rows = [
        f"{truth},{seed},{fitted},{tvd:.5f}"
        for (truth, seed), tvds in trials.items()
        for fitted, tvd in tvds.items()
    ]
    (out / "synthetic.csv").write_text("\n".join(["data,draw,fitted,tvd", *rows, ""]))

    columns = [*GRAPHS, "floor"]
    table = [
        f"TVD of each fitted graph: the median of {draws} draws of the cubics, and their range",
        f"{'data':10}{''.join(f'{column:24}' for column in columns)}",
    ]
    for truth in GRAPHS:
        samples = ([trials[truth, seed][column] for seed in range(draws)] for column in columns)
        cells = (f"{statistics.median(s):.3f} ({min(s):.3f} to {max(s):.3f})" for s in samples)
        table.append(f"{truth:10}{''.join(f'{cell:24}' for cell in cells)}")
    return "\n".join(line.rstrip() for line in table)
