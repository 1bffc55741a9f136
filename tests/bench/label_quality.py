"""Measures how well the controller fits label tables. Needs only Python's standard library.

label_quality.py celeba list_attr_celeba.txt [FLAGS...]   the paper's two graphs on real labels
label_quality.py network NETWORK.bif [FLAGS...]           `do` against a known Bayesian network

FLAGS go to `causalgan pretrain`.
"""

import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/causalgan"


def run(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def pretrain(out, graph, data, flags):
    """Returns the run's graph and how long the command took."""
    start = time.monotonic()
    run("pretrain", "--graph", graph, "--data", data, "--out", out, *flags)
    return json.loads((out / "run.json").read_text())["graph"], time.monotonic() - start


def sample(out, count, *query):
    """Counts rows, each a tuple in the order of the run's nodes."""
    lines = Counter(run("sample", out, "-n", count, *query).splitlines()[1:])
    return Counter({tuple(line.split(",")): times for line, times in lines.items()})


def marginal(rows, columns):
    counts = Counter()
    for row, times in rows.items():
        counts[tuple(row[c] for c in columns)] += times
    return counts


def share(rows, column, value):
    return marginal(rows, [column])[(value,)] / rows.total()


def total_variation(a, b):
    size_a, size_b = a.total(), b.total()
    return sum(abs(a[row] / size_a - b[row] / size_b) for row in a | b) / 2


def worst_conditional(graph, real, fake):
    """Over parent values that 5,000 or more real rows have."""
    worst = 0
    for n, node in enumerate(graph["nodes"]):
        parents = [graph["nodes"].index(a) for a, b in graph["edges"] if b == node]
        tables = [(marginal(r, parents), marginal(r, [*parents, n])) for r in (real, fake)]
        for values, times in tables[0][0].items():
            if times >= 5000:
                counted, learnt = (joint[(*values, "1")] / given[values] for given, joint in tables)
                worst = max(worst, abs(counted - learnt))
    return worst


def celeba(attributes, flags, scratch):
    _, header, *rows = (line.split() for line in attributes.read_text().splitlines())

    def fit(name, graph_name, *extra):
        graph, seconds = pretrain(scratch / name, graph_name, attributes, [*extra, *flags])
        columns = [1 + header.index(node) for node in graph["nodes"]]
        real = Counter(tuple(row[c].replace("-1", "0") for c in columns) for row in rows)
        fake = sample(scratch / name, 2_000_000)
        print(f"{graph_name} {name}: {seconds:.1f} s, TVD {total_variation(real, fake):.4f}")
        return graph, real, fake

    fit("hybrid", "complete_big_causal_graph")
    fit("wgan-gp", "complete_big_causal_graph", "--controller-loss", "wgan-gp")
    graph, real, fake = fit("default", "big_causal_graph")
    print(f"  worst common conditional: off by {worst_conditional(graph, real, fake):.4f}")
    for verb in ("given", "do"):
        drawn = sample(scratch / "default", 200_000, f"--{verb}", "Mustache=1")
        male = share(drawn, graph["nodes"].index("Male"), "1")
        print(f"  P(Male | {verb} Mustache=1) = {male:.4f}")


def read_network(path):
    """Returns {node: (levels, parents, {parent values: probabilities})}, parents first."""
    text = path.read_text()

    def words(listed):
        return tuple(word.strip() for word in listed.split(",") if word.strip())

    levels = dict(re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{(.*?)\}", text))
    waiting = {}
    for node, parents, body in re.findall(r"probability \( (\S+) \|?(.*?)\) \{(.*?)\}", text, re.S):
        rows = re.findall(r"(?:table|\((.*?)\))(.*?);", body)
        table = {words(values): [float(p) for p in words(row)] for values, row in rows}
        waiting[node] = (words(levels[node]), words(parents), table)
    nodes = {}
    while len(nodes) < len(waiting):
        nodes |= {n: e for n, e in waiting.items() if all(p in nodes for p in e[1])}
    return nodes


def exact_marginal(nodes, target, forced):
    """Sums the ancestors out one by one, with `forced` (node -> level) cut from its parents."""
    parents = {n: () if n in forced else entry[1] for n, entry in nodes.items()}
    needed = {target}
    for node in reversed(nodes):
        if node in needed:
            needed |= set(parents[node])
    order = [node for node in nodes if node in needed]
    states = {(): 1.0}
    for i, node in enumerate(order):
        keep = {target, *itertools.chain(*(parents[later] for later in order[i + 1 :]))}
        levels, _, table = nodes[node]
        grown = Counter()
        for state, mass in states.items():
            if node in forced:
                choices = [(forced[node], 1.0)]
            else:
                row = table[tuple(dict(state)[p] for p in parents[node])]
                choices = zip(levels, row, strict=True)
            for level, p in choices:
                grown[tuple(kv for kv in (*state, (node, level)) if kv[0] in keep)] += mass * p
        states = grown
    return {state[0][1]: mass for state, mass in states.items()}


def network(path, flags, scratch):
    nodes = read_network(path)
    rng = random.Random(0)
    lines = [",".join(nodes)]
    for _ in range(50_000):
        row = {}
        for node, (levels, parents, table) in nodes.items():
            row[node] = rng.choices(levels, table[tuple(row[p] for p in parents)])[0]
        lines.append(",".join(row.values()))
    (scratch / "rows.csv").write_text("\n".join(lines))
    edges = " ".join(f"{p} -> {node};" for node, entry in nodes.items() for p in entry[1])
    (scratch / "graph.dot").write_text(f"digraph {{ {edges} }}")
    graph, seconds = pretrain(scratch / "run", scratch / "graph.dot", scratch / "rows.csv", flags)

    errors = []
    for cause in nodes:
        for value, frequency in exact_marginal(nodes, cause, {}).items():
            if frequency < 0.05:
                continue
            drawn = sample(scratch / "run", 200_000, "--do", f"{cause}={value}")
            for column, effect in enumerate(graph["nodes"]):
                counts = marginal(drawn, [column])
                for level, truth in exact_marginal(nodes, effect, {cause: value}).items():
                    spelled = {"yes": "1", "no": "0"}.get(level, level)
                    error = abs(counts[(spelled,)] / 200_000 - truth)
                    errors.append((error, f"P({effect}={level} | do {cause}={value})"))
    print(f"{path.name}: {seconds:.1f} s; the worst of {len(errors)} marginals", end=" ")
    print("is off by {:.4f}: {}".format(*max(errors)))


if __name__ == "__main__":
    tasks = {"celeba": celeba, "network": network}
    if len(sys.argv) < 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        tasks[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:], Path(folder))
