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

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/causalgan"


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

    fit("regressions", "complete_big_causal_graph")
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


def counted_tables(nodes, rows):
    """The network with each table counted from the rows: what the data itself says."""
    counted = {}
    for node, (levels, parents, table) in nodes.items():
        counts = Counter((tuple(row[p] for p in parents), row[node]) for row in rows)
        smoothed = {key: [counts[key, level] + 1e-9 for level in levels] for key in table}
        shares = {key: [count / sum(row) for count in row] for key, row in smoothed.items()}
        counted[node] = (levels, parents, shares)
    return counted


def network(path, flags, scratch):
    nodes = read_network(path)
    rng = random.Random(0)
    rows = [{} for _ in range(50_000)]
    for row in rows:
        for node, (levels, parents, table) in nodes.items():
            row[node] = rng.choices(levels, table[tuple(row[p] for p in parents)])[0]
    lines = [",".join(nodes), *(",".join(row.values()) for row in rows)]
    (scratch / "rows.csv").write_text("\n".join(lines))
    edges = " ".join(f"{p} -> {node};" for node, entry in nodes.items() for p in entry[1])
    (scratch / "graph.dot").write_text(f"digraph {{ {edges} }}")
    graph, seconds = pretrain(scratch / "run", scratch / "graph.dot", scratch / "rows.csv", flags)
    counted = counted_tables(nodes, rows)

    errors = []  # the value's frequency, the controller's error, that of counting, the question
    for cause in nodes:
        for value, frequency in exact_marginal(nodes, cause, {}).items():
            if frequency < 0.05:
                continue
            drawn = sample(scratch / "run", 200_000, "--do", f"{cause}={value}")
            for column, effect in enumerate(graph["nodes"]):
                counts = marginal(drawn, [column])
                by_counting = exact_marginal(counted, effect, {cause: value})
                for level, truth in exact_marginal(nodes, effect, {cause: value}).items():
                    learnt = counts[({"yes": "1", "no": "0"}.get(level, level),)] / drawn.total()
                    question = f"P({effect}={level} | do {cause}={value})"
                    off = (abs(learnt - truth), abs(by_counting[level] - truth))
                    errors.append((frequency, *off, question))
    print(f"{path.name}: {seconds:.1f} s")
    for least in (0.2, 0.1, 0.05):
        common = [entry for entry in errors if entry[0] >= least]
        _, error, _, question = max(common, key=lambda entry: entry[1])
        floor = max(entry[2] for entry in common)
        print(f"  values with P >= {least}: off by {error:.4f} at {question}; counting {floor:.4f}")


if __name__ == "__main__":
    tasks = {"celeba": celeba, "network": network}
    if len(sys.argv) < 3 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        tasks[sys.argv[1]](Path(sys.argv[2]), sys.argv[3:], Path(folder))
