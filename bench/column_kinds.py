"""Measures how closely samples under `do` follow the data, for each kind of column.

    python bench/column_kinds.py [--seed S] [--only KIND] [PRETRAIN FLAGS...]

Each table has 4,000 rows of a randomised treatment t and an outcome y. The script prints the
Kolmogorov distance between 50,000 samples of y under `do t` and the data's own rows with that t,
for the worse of the two groups. It needs NumPy, and the program in CAUSALGAN_PROGRAM or build/bin.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS = 4000
LIMIT = 0.04
PROGRAM = os.environ.get("CAUSALGAN_PROGRAM", Path(__file__).parents[1] / "build/bin/causalgan")


def outcomes(random, t):
    normal = random.normal(size=ROWS)
    uniform = random.uniform(size=ROWS)
    wild = normal + t
    wild[:4] = [-9999, 9999, 9999, 123456]
    smoked = random.poisson(random.gamma(3, 3 + 2 * t))
    return {
        "normal": normal + t,
        "uniform": uniform * (1 + t),
        "zeros": np.exp(normal + t / 2) * (uniform < 0.15 + 0.3 * t),
        "ceiling": np.minimum(90 + 8 * normal + 6 * t, 100),
        "heaping": np.where(uniform < 0.35 - 0.15 * t, 20, np.where(uniform > 0.9, 10, smoked)),
        "counts": random.negative_binomial(1.5, 0.3 - 0.15 * t),
        "whole": np.round(50 + 12 * normal + 5 * t),
        "tenths": np.round(1 + 0.4 * normal + 0.3 * t, 1),
        "lognormal": np.exp(2 * normal + t),
        "pareto": (1 + t) * (1 + random.pareto(1.5, ROWS)),
        "student": random.standard_t(2, ROWS) + t,
        "cauchy": random.standard_cauchy(ROWS) + t,
        "clusters": 10 * (uniform < 0.3 + 0.4 * t) + 25 * (uniform > 0.9) + 0.02 * normal,
        "shifted clusters": 100 * (uniform < 0.4) + t + 0.3 * normal,
        "tight": 2.5 + 5 * t + 0.001 * (1 + 4 * t) * normal,
        "determined": 2.5 + 5 * t,
        "outliers": wild,
    }


def causalgan(*arguments):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def distance(first, second):
    first, second = np.sort(first), np.sort(second)
    points = np.concatenate([first, second])
    ranks = [np.searchsorted(values, points, "right") / len(values) for values in (first, second)]
    return np.abs(ranks[0] - ranks[1]).max()


def measure(t, y, flags):
    with tempfile.TemporaryDirectory() as scratch:
        graph, table, run = (Path(scratch) / name for name in ("graph.txt", "table.csv", "run"))
        graph.write_text("t -> y")
        np.savetxt(table, np.c_[t, y], fmt="%.10g", delimiter=",", header="t,y", comments="")
        causalgan("pretrain", "--graph", graph, "--data", table, "--out", run, *flags)
        worst = 0
        for value in (0, 1):
            text = causalgan("sample", run, "-n", 50_000, "--do", f"t={value}")
            drawn = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)[:, 1]
            worst = max(worst, distance(drawn, y[t == value]))
        return worst, json.loads((run / "run.json").read_text())["nodes"][1].get("traits", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append")
    options, flags = parser.parse_known_args()
    random = np.random.default_rng(options.seed)
    t = random.integers(2, size=ROWS)
    distances = []
    for kind, y in outcomes(random, t).items():
        if options.only is None or kind in options.only:
            worst, traits = measure(t, y, flags)
            distances.append(worst)
            print(f"{kind:18}{worst:.3f}  {traits}", flush=True)
    sys.exit(0 if max(distances) <= LIMIT else 1)


if __name__ == "__main__":
    main()
