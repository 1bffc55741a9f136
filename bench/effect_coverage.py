"""Counts how often the interval of an effect holds the truth, in studies that are hard to adjust.

effect_coverage.py [SEEDS [STUDY...]]

Each study is simulated with 20 seeds by default. Its interval's width is compared with that of a
regression which knows the true terms. The first seed is also run with its columns renamed and
shuffled, and the last column says by what share of the interval that moves the effect. It needs
pandas.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from label_quality import run

POPULATION = 1_000_000


@dataclass
class Study:
    """`y` is linear in `terms`, and its effect in `modifiers`, each beside a constant."""

    causes: dict
    t: np.ndarray
    y: np.ndarray
    effects: np.ndarray | float
    terms: list
    modifiers: list = field(default_factory=list)
    among: str = ""  # The question is about the rows in which this column is 1.
    people: np.ndarray | None = None

    def asked_rows(self):
        columns = self.causes | {"t": self.t}
        return columns[self.among] == 1 if self.among else np.ones(len(self.t), bool)


def normals(rng, rows, count):
    return {f"x{k}": rng.normal(size=rows) for k in range(count)}


def treat(rng, logit):
    return (rng.logistic(size=len(logit)) < logit).astype(int)


# The method was developed on the following six studies.


def product(rng, rows=4000):
    x = normals(rng, rows, 25)
    terms = [x["x0"] * x["x1"], x["x2"]]
    risk = terms[0] + 0.3 * terms[1]
    return Study(x, treat(rng, risk), rng.normal(risk), 0, terms)


def threshold(rng, rows=6000):
    age = rng.integers(30, 91, rows)
    retired = age >= 65
    y = rng.normal(3 * retired + age / 50)
    return Study({"age": age}, treat(rng, np.where(retired, 2, -2)), y, 0, [age, retired])


def subgroup(rng, rows=3000):
    x = normals(rng, rows, 19)
    carrier, t = rng.integers(0, 2, (2, rows))
    y = rng.normal(2 * t * carrier + x["x0"])
    return Study(x | {"carrier": carrier}, t, y, 2 * carrier, [x["x0"]], [carrier], "carrier")


def related_roots(rng, rows=4000):
    a = rng.normal(size=rows)
    b = rng.normal(0.8 * a, 0.6)
    t = treat(rng, 2 * a)
    return Study({"a": a, "b": b}, t, rng.normal(a + t * (1 + 2 * b)), 1 + 2 * b, [a], [b], "t")


def few_treated(rng, rows=20_000):
    age, school = rng.integers(17, 56, rows), rng.integers(6, 19, rows)
    wage = rng.normal(900 * (school - 8) + 250 * (age - 17), 6000).clip(0).round()
    t = treat(rng, -1.6 - wage / 2500 - (age - 17) / 25)
    offer = rng.normal(1500 + 0.7 * wage, 4000)
    effects = (offer + 2000).clip(0) - offer.clip(0)
    y = (offer.clip(0) + t * effects).round()
    terms = [wage, np.exp(-wage / 4000)]
    return Study({"age": age, "school": school, "wage": wage}, t, y, effects, terms, [], "t")


def site_code(rng, rows=4000):
    site = rng.integers(0, 40, rows)
    quality = np.sin(site**2.0)
    t = treat(rng, 1.5 * quality)
    terms = [site == k for k in range(1, 40)]
    return Study({"site": 101 + site}, t, rng.normal(t + 2 * quality), 1, terms)


# The following five were written afterwards.


def seasons(rng, rows=3000):
    x = normals(rng, rows, 6)
    day = rng.integers(1, 731, rows)
    cold = np.cos(2 * np.pi * day / 365)
    t = treat(rng, 1.2 * cold + 0.5 * x["x0"])
    y = rng.normal(0.5 * t + 1.5 * cold + x["x0"])
    return Study(x | {"day": day}, t, y, 0.5, [cold, x["x0"]])


def body_mass(rng, rows=2500):
    height = rng.normal(1.7, 0.1, rows)
    weight = rng.lognormal(np.log(26 * height**2), 0.17)
    excess = (weight / height**2 - 26) / 4.5
    t = treat(rng, excess - 0.5)
    y = 120 + 8 * excess - t * (5 + 2 * excess) + 6 * rng.standard_t(4, rows)
    return Study({"height": height, "weight": weight}, t, y, -5 - 2 * excess, [excess], [excess])


def either_symptom(rng, rows=5000):
    x = normals(rng, rows, 10)
    ill = np.maximum(x["x0"], x["x1"]) > 0.8
    t = treat(rng, 2 * ill - 1.0)
    y = (rng.random(rows) < 0.15 + 0.4 * ill - 0.1 * t).astype(int)
    return Study(x, t, y, -0.1, [ill])


def visits(rng, rows=1800):
    people = np.arange(rows) // 6
    age, frailty = rng.normal(size=(2, rows // 6 + 1))
    t = treat(rng, age)[people]
    y = rng.normal(t + (age**2 + frailty)[people])
    return Study({"age": age[people]}, t, y, 1, [age[people] ** 2], people=people)


def small_counts(rng, rows=400):
    x = normals(rng, rows, 5)
    rate = np.exp(1 + 0.5 * x["x0"] - 0.3 * np.abs(x["x1"]))
    t = treat(rng, 0.7 * x["x0"] - 0.5 * np.abs(x["x1"]))
    return Study(x, t, rng.poisson(rate * (1 + t / 2)), rate / 2, [rate], [rate])


STUDIES = [product, threshold, subgroup, related_roots, few_treated, site_code]
STUDIES += [seasons, body_mass, either_symptom, visits, small_counts]


def ideal_width(study):
    """The width from least squares on the true terms, with a sandwich variance."""
    ones = np.ones(len(study.t))
    modifiers = np.column_stack([ones, *study.modifiers])
    design = np.column_stack([study.t[:, None] * modifiers, ones, *study.terms])
    solver = np.linalg.pinv(design)
    coefficients = solver @ study.y
    shares = study.asked_rows() / study.asked_rows().sum()
    effects = modifiers @ coefficients[: modifiers.shape[1]]
    influences = shares @ modifiers @ solver[: modifiers.shape[1]]
    influences *= study.y - design @ coefficients
    influences += shares * (effects - shares @ effects)
    if study.people is not None:
        influences = np.bincount(study.people, influences)
    return 2 * 1.96 * np.linalg.norm(influences)


def effect_in(study, disguised=False):
    table = pd.DataFrame(study.causes | {"t": study.t, "y": study.y})
    if disguised:
        table = table.sample(frac=1, axis=1, random_state=1)
    names = {name: f"c{k}" if disguised else name for k, name in enumerate(table)}
    t, y = names["t"], names["y"]
    causes = [names[name] for name in table if name in study.causes]
    question = [y + "=1" * (table.y.nunique() == 2), "--do", f"{t}=1", "--against", f"{t}=0"]
    question += ["--before", f"{names[study.among]}=1"] if study.among else []
    if study.people is not None:
        table["patient_id"] = study.people
    with tempfile.TemporaryDirectory() as scratch:
        data, graph, out = (Path(scratch, name) for name in ("data.csv", "graph.txt", "run"))
        table.rename(columns=names).to_csv(data, index=False, float_format="%.6g")
        graph.write_text("".join(f"{x} -> {t}\n{x} -> {y}\n" for x in causes) + f"{t} -> {y}\n")
        run("pretrain", "--data", data, "--graph", graph, "--out", out, "--threads", 1)
        return json.loads(run("query", out, *question, "--json", "--threads", 1))["effect"]


def score(simulate, seeds):
    everyone = simulate(np.random.default_rng(2**32), POPULATION)
    truth = np.broadcast_to(everyone.effects, POPULATION)[everyone.asked_rows()].mean()
    studies = [simulate(np.random.default_rng(seed)) for seed in range(seeds)]
    with ThreadPoolExecutor(2) as pool:
        disguised = pool.submit(effect_in, studies[0], disguised=True)
        effects = list(pool.map(effect_in, studies))
    values = np.array([effect["difference"] for effect in effects])
    low, high = np.transpose([effect["interval"] for effect in effects])
    covered = np.sum((low <= truth) & (truth <= high))
    width = np.median((high - low) / [ideal_width(study) for study in studies])
    moved = abs(disguised.result()["difference"] - values[0]) / (high - low)[0]
    cells = f"{truth:.4g} | {values.mean():.4g} | {covered} of {seeds} | {width:.2f} | {moved:.3f}"
    return f"| {simulate.__name__} | {cells} |"


def main():
    seeds, *names = sys.argv[1:] or ["20"]
    known = {simulate.__name__: simulate for simulate in STUDIES}
    if not seeds.isdigit() or not set(names) <= set(known):
        sys.exit(f"{__doc__}\nThe studies are {', '.join(known)}.")
    print("| study | truth | mean effect | covered | median width | moved by names |")
    for name in names or known:
        print(score(known[name], int(seeds)), flush=True)


if __name__ == "__main__":
    main()
