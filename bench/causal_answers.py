"""Compares a trained controller's answers with those of a known model. Needs NumPy.

causal_answers.py demo | linear | NETWORK.bif

It trains on 50,000 rows. The truth is a million individuals of the model itself, whose discrete
nodes take the arg max of the log probabilities plus Gumbel noise.
"""

import itertools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from label_quality import PROGRAM, pretrain, read_network

INDIVIDUALS = 1_000_000
QUESTIONS = 20
DEMO = {
    "Young": ((), [0.77]),
    "Male": ((), [0.42]),
    "Eyeglasses": (("Young",), [0.17, 0.04]),
    "Bald": (("Young", "Male"), [0, 0.11, 0, 0.02]),
    "Mustache": (("Young", "Male"), [0, 0.14, 0, 0.08]),
    "Smiling": (("Young", "Male"), [0.68, 0.43, 0.52, 0.38]),
    "Wearing_Lipstick": (("Young", "Male"), [0.74, 0.01, 0.81, 0.01]),
    "Mouth_Slightly_Open": (("Young", "Smiling"), [0.23, 0.75, 0.22, 0.77]),
    "Narrow_Eyes": (("Young", "Male", "Smiling"), [0.1, 0.15, 0.1, 0.18, 0.09, 0.12, 0.08, 0.16]),
}


def demo_network():
    def table(parents, ones):
        keys = itertools.product("01", repeat=len(parents))
        return {key: [1 - p, p] for key, p in zip(keys, ones, strict=True)}

    return {n: (("0", "1"), parents, table(parents, ones)) for n, (parents, ones) in DEMO.items()}


def simulate(nodes, noise, forced):
    """Each node's level numbers."""
    world = {}
    for node, (_, parents, table) in nodes.items():
        keys = itertools.product(*(nodes[p][0] for p in parents))
        index = np.zeros(INDIVIDUALS, int)
        for parent in parents:
            index = index * len(nodes[parent][0]) + world[parent]
        logits = np.log(np.array([table[key] for key in keys]) + 1e-300)[index]
        world[node] = (
            (logits + noise[node]).argmax(1) if node not in forced else 0 * index + forced[node]
        )
    return world


def train(scratch, edges, columns):
    lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]
    (scratch / "train.csv").write_text("\n".join(lines[:50_001]))
    (scratch / "seen.csv").write_text("\n".join(lines[:1] + lines[50_001:]))
    (scratch / "graph.dot").write_text(f"digraph {{ {edges} }}")
    pretrain(scratch / "run", scratch / "graph.dot", scratch / "train.csv", [])


def run(*arguments):
    """The output, and whether it came with a warning."""
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, check=True)
    return done.stdout, "warning" in done.stderr


def ask(scratch, *question):
    text, warned = run("query", scratch / "run", *question, "--json")
    return json.loads(text), warned


def counterfactuals(scratch, action):
    text, warned = run(
        "counterfactual", scratch / "run", "--do", action, "--rows", scratch / "seen.csv"
    )
    header, *rows = (line.split(",") for line in text.splitlines())
    return dict(zip(header, np.array(rows).T, strict=True)), warned


def network(nodes, scratch):
    rng, pick = np.random.default_rng(0), random.Random(0)
    noise = {n: rng.gumbel(size=(INDIVIDUALS, len(entry[0]))) for n, entry in nodes.items()}
    factual = simulate(nodes, noise, {})
    names = {
        n: np.array([{"yes": "1", "no": "0"}.get(v, v) for v in e[0]]) for n, e in nodes.items()
    }
    edges = " ".join(f"{p} -> {node};" for node, entry in nodes.items() for p in entry[1])
    train(scratch, edges, {n: names[n][factual[n][:150_000]] for n in nodes})

    def common_level(node, world):
        return pick.choice(np.flatnonzero(np.bincount(world[node]) >= 0.1 * INDIVIDUALS))

    def spelled(node, level):
        return f"{node}={names[node][level]}"

    errors = {"do": [], "given": [], "both": [], "counterfactual": []}
    arrows = [(p, node) for node, entry in nodes.items() for p in entry[1]]
    for _ in range(QUESTIONS):
        cause, effect = pick.choice(arrows)
        level = common_level(cause, factual)
        acted = simulate(nodes, noise, {cause: level})
        other = pick.choice([n for n in nodes if n not in (cause, effect)])
        seen, target = common_level(other, acted), common_level(effect, acted)
        action = spelled(cause, level)
        for kind, flags, values in (
            ("do", ["--do", action], acted[effect]),
            ("given", ["--given", action], factual[effect][factual[cause] == level]),
            (
                "both",
                ["--do", action, "--given", spelled(other, seen)],
                acted[effect][acted[other] == seen],
            ),
        ):
            answer, warned = ask(scratch, spelled(effect, target), *flags)
            errors[kind].append((abs(answer["probability"] - (values == target).mean()), warned))

        (predicted, warned), rows = counterfactuals(scratch, action), slice(50_000, 150_000)
        worst, moved = 0, {cause}
        for node, (levels, parents, _) in nodes.items():
            moved |= {node} if moved & set(parents) else set()
            stays = factual[cause][rows] == level if node in moved else slice(None)
            if (predicted[node] != names[node][factual[node][rows]])[stays].any():
                sys.exit(f"do {action} changed {node} where it must not")
            for before, after in itertools.product(range(len(levels)), repeat=2):
                ours = (factual[node][rows] == before) & (predicted[node] == names[node][after])
                truth = (factual[node][rows] == before) & (acted[node][rows] == after)
                worst = max(worst, abs(ours.mean() - truth.mean()))
        errors["counterfactual"].append((worst, warned))
    for kind, found in errors.items():
        sizes, warned = map(np.array, zip(*found, strict=True))
        summary = f"median {np.median(sizes):.4f}, worst {sizes.max():.4f}"
        quiet = sizes[~warned]
        print(f"{kind:15} {summary}; of {len(quiet)} without a warning, {quiet.max():.4f}")


def linear(scratch):
    """u ~ N(0, 1), x = u + N(0, 1), y = 2 x + 3 u + N(0, 1)."""
    u, x, y = np.random.default_rng(0).normal(size=(3, 60_000))
    x += u
    y += 2 * x + 3 * u
    train(
        scratch, "u -> x -> y; u -> y", {"u": u.astype(str), "x": x.astype(str), "y": y.astype(str)}
    )
    for question, truth in (
        ("y --do x=1", 2),
        ("y --given x=1", 3.5),
        ("u --do x=1 --given y=5", 0.9),
        ("u --given x>0", np.pi**-0.5),
    ):
        answer, _ = ask(scratch, *question.split())
        mean, error = answer["mean"], answer["standard_error"]
        print(f"{question:24} {mean:.3f} +- {error:.3f}, truly {truth:.3f}")
    errors = counterfactuals(scratch, "x=1")[0]["y"].astype(float) - (y + 2 * (1 - x))[50_000:]
    print(f"counterfactual y: off by {np.abs(errors).mean():.3f}, of a deviation of {y.std():.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1] == "linear":
            linear(Path(folder))
        else:
            known = demo_network() if sys.argv[1] == "demo" else read_network(Path(sys.argv[1]))
            network(known, Path(folder))
