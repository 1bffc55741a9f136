"""Measures private controllers, by default at epsilon 1. Needs only Python's standard library.

private_labels.py celeba list_attr_celeba.txt [FLAGS...]   against one noisy table for each node
private_labels.py network NETWORK.bif [FLAGS...]           the same on rows of a Bayesian network
private_labels.py continuous [FLAGS...]                    against two known models
private_labels.py intervals [FLAGS...]                     how often intervals hold the truth

FLAGS go to `causalgan pretrain`.
"""

import itertools
import json
import math
import random
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from label_quality import marginal, pretrain, read_network, run, sample, total_variation

NOISE = 3.731  # One Gaussian release with this noise has epsilon 1 at delta 1e-5.
REPEATS = 5


def write_rows(path, names, rows):
    path.write_text("\n".join(",".join(map(str, row)) for row in [names, *rows]))
    return path


def train(scratch, graph, data, flags):
    out = Path(tempfile.mkdtemp(dir=scratch))
    return out, pretrain(out, graph, data, ["--dp-epsilon", "1", *flags])[0]


def joint_from_tables(graph, rows, noise=0.0, rng=random):
    """The graph's model of binary rows, with each node's table counted and given noise."""
    nodes = graph["nodes"]
    joint = Counter(dict.fromkeys(itertools.product("01", repeat=len(nodes)), 1.0))
    for n, node in enumerate(nodes):
        parents = [nodes.index(a) for a, b in graph["edges"] if b == node]
        counts = marginal(rows, [*parents, n])
        cells = itertools.product("01", repeat=len(parents) + 1)
        table = {cell: max(counts[cell] + rng.gauss(0, noise), 1e-9) for cell in cells}
        for row in joint:
            given = tuple(row[p] for p in parents)
            shares = {value: table[(*given, value)] for value in "01"}
            joint[row] *= shares[row[n]] / sum(shares.values())
    return joint


def compare_with_tables(scratch, graph_file, names, draw_rows, flags):
    rng = random.Random(0)
    for size in (2000, 5000, 20_000):
        ours, theirs = [], []
        for _ in range(REPEATS):
            rows = draw_rows(rng, size)
            out, graph = train(
                scratch, graph_file, write_rows(scratch / "a.csv", names, rows), flags
            )
            real = marginal(Counter(rows), [names.index(node) for node in graph["nodes"]])
            best = joint_from_tables(graph, real)
            ours.append(total_variation(best, joint_from_tables(graph, sample(out, 1_000_000))))
            noise = NOISE * math.sqrt(len(graph["nodes"]))
            for _ in range(10):
                theirs.append(total_variation(best, joint_from_tables(graph, real, noise, rng)))
        mean, reference = statistics.mean(ours), statistics.mean(theirs)
        print(
            f"{size} rows: TVD {mean:.4f}; noisy tables {reference:.4f}; {mean / reference:.2f} x"
        )


def celeba(arguments, scratch):
    attributes, *flags = arguments
    _, names, *lines = (line.split() for line in Path(attributes).read_text().splitlines())
    rows = [tuple("0" if cell == "-1" else cell for cell in line[1:]) for line in lines]
    compare_with_tables(
        scratch, "big_causal_graph", names, lambda rng, size: rng.sample(rows, size), flags
    )
    for _ in range(3):
        out, graph = train(scratch, "complete_big_causal_graph", attributes, flags)
        real = marginal(Counter(rows), [names.index(node) for node in graph["nodes"]])
        print(f"all rows, completed graph: TVD {total_variation(real, sample(out, 2_000_000)):.4f}")


def network(arguments, scratch):
    """Every node must have two levels."""
    path, *flags = arguments
    nodes = read_network(Path(path))
    edges = " ".join(f"{p} -> {node};" for node, entry in nodes.items() for p in entry[1])
    (scratch / "graph.dot").write_text(f"digraph {{ {edges} }}")

    def draw_row(rng):
        row = {}
        for node, (levels, parents, table) in nodes.items():
            row[node] = rng.choices(levels, table[tuple(row[p] for p in parents)])[0]
        return tuple(str(nodes[node][0].index(level)) for node, level in row.items())

    compare_with_tables(
        scratch,
        scratch / "graph.dot",
        list(nodes),
        lambda rng, size: [draw_row(rng) for _ in range(size)],
        flags,
    )


def confounded(rng, treated=None):
    sex, age = int(rng.random() < 0.5), rng.gauss(50, 10)
    if treated is None:
        treated = int(rng.random() < 1 / (1 + math.exp((50 - age) / 10)))
    return sex, age, treated, 20 + 0.5 * age + 4 * sex + 10 * treated + rng.gauss(0, 5)


def skewed(rng, treated=None):
    sex, age = int(rng.random() < 0.3), 18 + min(rng.expovariate(1 / 15), 80)
    if treated is None:
        treated = int(rng.random() < 0.2 + 0.4 * sex)
    outcome = 90 - 30 * math.tanh((age - 30) / 15) - (10 + 10 * sex) * treated
    return sex, age, treated, outcome + rng.gauss(0, 8)


def kolmogorov_distance(a, b):
    steps = sorted([(x, 1 / len(a)) for x in a] + [(x, -1 / len(b)) for x in b])
    return max(map(abs, itertools.accumulate(step for _, step in steps)))


def continuous(flags, scratch):
    names = ["sex", "age", "treated", "outcome"]
    rng = random.Random(0)

    def column(out, *query):
        header, *lines = run("sample", out, "-n", 20_000, *query).splitlines()
        return [float(line.split(",")[header.split(",").index("outcome")]) for line in lines]

    for model, cause in ((confounded, "age"), (skewed, "sex")):
        (scratch / "graph.dot").write_text(
            f"digraph {{ {cause} -> treated; {{sex age treated}} -> outcome;"
            'age [kind=continuous, range="0,100"]; outcome [kind=continuous, range="0,150"] }'
        )
        truth = [[model(rng, treated)[-1] for _ in range(100_000)] for treated in (None, 0, 1)]
        effect = statistics.mean(truth[2]) - statistics.mean(truth[1])
        for size in (1000, 5000, 20_000):
            errors, distances = [], []
            for _ in range(REPEATS):
                data = write_rows(scratch / "a.csv", names, [model(rng) for _ in range(size)])
                out, _ = train(scratch, scratch / "graph.dot", data, flags)
                means = [statistics.fmean(column(out, "--do", f"treated={t}")) for t in (0, 1)]
                errors.append(abs(means[1] - means[0] - effect))
                distances.append(kolmogorov_distance(column(out), truth[0][:20_000]))
            print(
                f"{model.__name__}, {size} rows: the effect of {effect:.1f} is off by "
                f"{statistics.mean(errors):.2f}; "
                f"Kolmogorov distance {statistics.mean(distances):.3f}"
            )


def intervals(flags, scratch):
    """The confounders a and b go together, and the question is about the treated."""
    studies = [(2000, 0.5, 2, 0.3), (2000, 1, 4, 0.05), (5000, 1, 8, 0.3), (50_000, 4, 20, 0.3)]
    question = ["y=1", "--do", "t=1", "--against", "t=0", "--before", "t=1", "--json"]
    rng = random.Random(0)

    def person(levels, risk):
        a = rng.randrange(levels)
        grade = a / (levels - 1)
        b = int(rng.random() < 0.2 + 0.6 * grade)
        t = int(rng.random() < 0.15 + 0.5 * grade + 0.2 * b)
        without, effect = risk * (0.5 + grade + 0.5 * b), -0.5 * risk * b
        return (a, b, t, int(rng.random() < without + t * effect)), effect

    for size, budget, levels, risk in studies:
        everyone = (person(levels, risk) for _ in range(1_000_000))
        truth = statistics.fmean(effect for row, effect in everyone if row[2])
        names = ",".join(map(str, range(levels)))
        (scratch / "graph.dot").write_text(
            f'digraph {{ {{a b}} -> {{t y}}; t -> y; a [levels="{names}"] }}'
        )
        effects = []
        for _ in range(50):
            rows = [person(levels, risk)[0] for _ in range(size)]
            data, out = (
                write_rows(scratch / "a.csv", "abty", rows),
                Path(tempfile.mkdtemp(dir=scratch)),
            )
            pretrain(out, scratch / "graph.dot", data, ["--dp-epsilon", budget, *flags])
            effects.append(json.loads(run("query", out, *question))["effect"])
        covered = sum(effect["interval"][0] <= truth <= effect["interval"][1] for effect in effects)
        error = statistics.fmean(abs(effect["difference"] - truth) for effect in effects)
        print(f"{size} rows, epsilon {budget}: {covered} of 50 hold {truth:.3f}; error {error:.3f}")


if __name__ == "__main__":
    tasks = {"celeba": celeba, "network": network, "continuous": continuous, "intervals": intervals}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        tasks[sys.argv[1]](sys.argv[2:], Path(folder))
