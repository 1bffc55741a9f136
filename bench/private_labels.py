"""Measures private controllers, by default at epsilon 1. Needs only Python's standard library.

private_labels.py celeba list_attr_celeba.txt [FLAGS...]   against one noisy table for each node
private_labels.py network NETWORK.bif [FLAGS...]           the same on rows of a Bayesian network
private_labels.py continuous [FLAGS...]                    against noisy tables of bands
private_labels.py intervals [FLAGS...]                     how often intervals hold the truth

FLAGS go to `causalgan pretrain`.
"""

import bisect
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

# One Gaussian release with each noise has that epsilon at delta 1e-5.
NOISES = {0.5: 7.032, 1: 3.731, 2: 1.994, 4: 1.081}
REPEATS = 5
STUDIES = 20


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
            noise = NOISES[1] * math.sqrt(len(graph["nodes"]))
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


def logistic(x):
    return 1 / (1 + math.exp(-x))


# Each study returns a person's confounders, their treatment, and their outcome's mean and noise. A
# noise of None stands for a binary outcome.


def one_age(rng):
    x = rng.gauss(0, 1)
    t = int(rng.random() < logistic(x))
    return [50 + 10 * x], t, lambda t: logistic(-0.5 + 1.2 * x - 0.3 * t), None


def curved_age(rng):
    x, sex = min(rng.expovariate(1), 5), int(rng.random() < 0.3)
    t = int(rng.random() < logistic(-1 + 0.7 * x + sex))
    noise = rng.gauss(0, 6 + 4 * t)
    return [18 + 15 * x, sex], t, lambda t: 90 - 30 * math.tanh(x - 1) - 10 * (1 + sex) * t, noise


def three_measurements(rng):
    a = rng.gauss(0, 1)
    b, c = 0.6 * a + 0.8 * rng.gauss(0, 1), rng.uniform(-2, 2)
    t = int(rng.random() < logistic(0.6 * a - 0.5 * b + 0.4 * c))
    row = [50 + 10 * a, 50 + 12 * b, 50 + 20 * c]
    return row, t, lambda t: 60 + 8 * a + 5 * b + 4 * c + 3 * a * c + 6 * t, rng.gauss(0, 10)


def threshold(rng):
    x = rng.uniform(20, 90)
    t = int(rng.random() < (0.7 if x > 65 else 0.3))
    return [x], t, lambda t: (0.25 if x > 65 else 0.08) - 0.04 * t, None


def costs(rng):
    x, sex = rng.gauss(0, 1), int(rng.random() < 0.5)
    t = int(rng.random() < logistic(0.8 * x - 0.5 * sex))
    factor = rng.expovariate(0.6) if rng.random() < 0.6 else 0

    def mean(t):
        return 8 * (0.5 + logistic(x + sex)) * (1 + 0.3 * t)

    return [50 + 10 * x, sex], t, mean, mean(t) * (factor - 1)


# The method was tuned on the studies above, and not on those below.


def two_clinics(rng):
    clinic = int(rng.random() < 0.4)
    x = rng.gauss(70 if clinic else 35, 7)
    t = int(rng.random() < logistic((x - 50) / 20))
    return [x], t, lambda t: logistic(-2 + x / 30 + 0.4 * t), None


def u_shaped_risk(rng):
    x, sex = 100 * rng.betavariate(2, 3), int(rng.random() < 0.5)
    far = ((x - 40) / 25) ** 2
    t = int(rng.random() < logistic(-0.8 + 0.6 * far + 0.5 * sex))
    return [x, sex], t, lambda t: logistic(-1.5 + 0.7 * far + 0.4 * sex - 0.5 * t), None


def fading_benefit(rng):
    a, b = 100 * rng.betavariate(5, 2), rng.uniform(10, 90)
    t = int(rng.random() < logistic((a - 70) / 20 - (b - 50) / 40))
    noise = rng.gauss(0, 8)
    return [a, b], t, lambda t: 40 + 6 * math.sqrt(a) + 0.3 * b + t * (100 - a) / 3, noise


def rare_treatment(rng):
    x = min(rng.lognormvariate(3, 0.5), 100.0)
    t = int(rng.random() < logistic(-3 + x / 25))
    noise = rng.gammavariate(2, 6) - 12
    return [x], t, lambda t: 10 + 15 * math.log(x) - 5 * t, noise


def effect_from_bands(rows, is_binary, noise, rng):
    """Cuts each measurement into bands at its quantiles, and adjusts by one noisy table."""
    *confounders, treated, outcomes = zip(*rows, strict=True)
    count = 8 if len(confounders) < 3 else 4

    def bands(column, count):
        edges = [0.5] if set(column) == {0, 1} else statistics.quantiles(column, n=count)
        return [bisect.bisect(edges, value) for value in column]

    strata = list(zip(*(bands(column, count) for column in confounders), strict=True))
    levels = outcomes if is_binary else bands(outcomes, 8)
    values = {
        k: statistics.fmean(y for y, own in zip(outcomes, levels, strict=True) if own == k)
        for k in set(levels)
    }
    counts = Counter(zip(strata, treated, levels, strict=True))
    total = effect = 0
    for stratum in sorted(set(strata)):
        noisy = [
            {k: max(counts[stratum, t, k] + rng.gauss(0, noise), 0.1) for k in values}
            for t in (0, 1)
        ]
        means = [sum(values[k] * n for k, n in arm.items()) / sum(arm.values()) for arm in noisy]
        size = sum(sum(arm.values()) for arm in noisy)
        total, effect = total + size, effect + size * (means[1] - means[0])
    return effect / total


def continuous(flags, scratch):
    studies = [
        (one_age, 5000, 1),
        (one_age, 2000, 0.5),
        (curved_age, 5000, 1),
        (three_measurements, 10_000, 2),
        (threshold, 50_000, 4),
        (costs, 20_000, 1),
        (two_clinics, 2000, 1),
        (u_shaped_risk, 10_000, 0.5),
        (fading_benefit, 5000, 2),
        (rare_treatment, 50_000, 4),
    ]
    rng = random.Random(0)
    for study, size, budget in studies:
        everyone = [study(rng) for _ in range(200_000)]
        truth = statistics.fmean(mean(1) - mean(0) for _, _, mean, _ in everyone)
        example, _, _, noise = everyone[0]
        names = ["a", "b", "c"][: len(example)]
        measured = [n for n, x in zip(names, example, strict=True) if isinstance(x, float)]
        (scratch / "graph.dot").write_text(
            f"digraph {{ {{{' '.join(names)}}} -> {{t y}}; t -> y;"
            + "".join(f'{name} [range="0,100"];' for name in measured)
            + ("}" if noise is None else 'y [range="0,200"] }')
        )
        covered, ours, theirs = 0, [], []
        for _ in range(STUDIES):
            rows = [
                (*x, t, int(rng.random() < mean(t)) if e is None else mean(t) + e)
                for x, t, mean, e in (study(rng) for _ in range(size))
            ]
            out = Path(tempfile.mkdtemp(dir=scratch))
            data = write_rows(out.with_suffix(".csv"), [*names, "t", "y"], rows)
            pretrain(out, scratch / "graph.dot", data, ["--dp-epsilon", budget, *flags])
            answer = run("query", out, "y", "--do", "t=1", "--against", "t=0", "--json")
            effect = json.loads(answer)["effect"]
            covered += effect["interval"][0] <= truth <= effect["interval"][1]
            ours.append(effect["difference"] - truth)
            theirs.append(effect_from_bands(rows, noise is None, NOISES[budget], rng) - truth)
        error, reference = (math.hypot(*errors) / STUDIES**0.5 for errors in (ours, theirs))
        print(
            f"{study.__name__}, {size} rows, epsilon {budget}: {covered} of {STUDIES} hold "
            f"{truth:.3g}; bias {statistics.fmean(ours):.2g}; root mean square error {error:.3g}, "
            f"and by bands {reference:.3g}",
            flush=True,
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
