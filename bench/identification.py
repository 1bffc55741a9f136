"""Checks `graph identify`: its verdicts against others', and its formulas against exact tables.

identification.py FILE.csv    published verdicts on P(Y | do X), with the columns name, directed,
                              bidirected and identifiable_Y_do_X, and edges such as X->Y
identification.py y0 COUNT    random graphs and questions, half of them with a condition

Needs NumPy, and for the second form y0.
"""

import csv
import json
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
from binary_models import Model, graph_text
from label_quality import run


def published_cases(path):
    for row in csv.DictReader(Path(path).read_text().splitlines()):
        directed = [edge.split("->") for edge in row["directed"].split()]
        bidirected = [edge.split("<->") for edge in row["bidirected"].split()]
        nodes = sorted({node for edge in directed + bidirected for node in edge})
        yield nodes, directed, bidirected, ["Y"], ["X"], [], row["identifiable_Y_do_X"] == "1"


def random_cases(count):
    from y0.algorithm.identify import identify_outcomes
    from y0.dsl import Variable
    from y0.graph import NxMixedGraph

    rng = random.Random(1)
    for i in range(count):
        nodes = rng.sample("ABCDEFGH", rng.randint(4, 8))
        pairs = list(combinations(nodes, 2))
        directed = [pair for pair in pairs if rng.random() < 0.4]
        bidirected = rng.sample(pairs, rng.randint(1, len(nodes)))
        do = rng.sample(nodes[:-1], rng.choice([1, 1, 2]))
        others = rng.sample([node for node in nodes[:-1] if node not in do], 1)
        of, given = ([nodes[-1]], others) if i % 2 else ([nodes[-1], *others[: i % 4]], [])
        # y0 loses nodes without edges. A parent of a node's own changes no verdict.
        padded = directed + [(f"own{node}", node) for node in nodes]
        graph = NxMixedGraph.from_str_edges(directed=padded, undirected=bidirected)
        sets = [{Variable(name) for name in names} or None for names in (do, of, given)]
        yield (
            nodes,
            directed,
            bidirected,
            of,
            do,
            given,
            identify_outcomes(graph, *sets) is not None,
        )


def check(case):
    """Returns whether the verdict matches, and the formula's largest error if there is one."""
    nodes, directed, bidirected, of, do, given, expected = case
    with tempfile.NamedTemporaryFile("w") as file:
        Path(file.name).write_text(graph_text(nodes, directed, bidirected))
        flags = [f"--do={name}" for name in do] + [f"--given={name}" for name in given]
        verdict = json.loads(run("graph", "identify", file.name, *of, *flags, "--json"))
    if verdict["identifiable"] != expected:
        print("differs:", case)
    if not verdict["identifiable"]:
        return not expected, None
    rng = np.random.default_rng(0)
    model = Model(nodes, directed, bidirected, lambda shape: rng.uniform(0.05, 0.95, shape))
    truth = model.conditional(model.table(do), of, do + given)
    return expected, np.abs(model.evaluate(verdict["formula"], model.table()) - truth).max()


if __name__ == "__main__":
    is_random = sys.argv[1] == "y0"
    cases = list(random_cases(int(sys.argv[2])) if is_random else published_cases(sys.argv[1]))
    with ThreadPoolExecutor(2) as pool:
        matches, errors = zip(*pool.map(check, cases), strict=True)
    errors = [error for error in errors if error is not None]
    print(f"{sum(matches)} of {len(cases)} verdicts match")
    print(f"{len(errors)} formulas, whose largest error is {max(errors):.1e}")
