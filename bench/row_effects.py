"""Compares the effects of `query --rows` with the true ones, on the IHDP and ACIC 2016 data.

row_effects.py IHDP_FOLDER ACIC_FOLDER

The first folder has ihdp_npci_N.csv, and the second x.csv and zymu_N.csv. For each study it prints
the root PEHE, which is the root mean square error of the rows' effects, beside those of a
gradient-boosted T-learner and of a causal forest, and the share of the rows whose interval holds
the truth. Needs pandas, scikit-learn and EconML.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from label_quality import PROGRAM
from sklearn.ensemble import GradientBoostingRegressor


def ihdp(folder):
    for number in range(1, 11):
        table = pd.read_csv(folder / f"ihdp_npci_{number}.csv", header=None)
        yield table.loc[:, 5:].add_prefix("x"), table[0], table[1], table[4] - table[3]


def acic(folder):
    covariates = pd.read_csv(folder / "x.csv")
    for number in range(1, 11):
        table = pd.read_csv(folder / f"zymu_{number}.csv")
        yield covariates, table.z, table.y1.where(table.z == 1, table.y0), table.mu1 - table.mu0


def ours(covariates, treated, outcome):
    with tempfile.TemporaryDirectory() as scratch:
        data, graph, run = (Path(scratch, name) for name in ("data.csv", "graph.txt", "run"))
        covariates.assign(t=treated, y=outcome).to_csv(data, index=False)
        graph.write_text("".join(f"{x} -> t\n{x} -> y\n" for x in covariates) + "t -> y\n")
        for command in (
            ["pretrain", "--data", data, "--graph", graph, "--out", run],
            ["query", run, "y", "--do", "t=1", "--against", "t=0", "--rows", data],
        ):
            done = subprocess.run([PROGRAM, *command], check=True, capture_output=True, text=True)
    return pd.read_csv(io.StringIO(done.stdout))


def boosting(covariates, treated, outcome):
    x = pd.get_dummies(covariates, dtype=float)
    models = (
        GradientBoostingRegressor(random_state=0).fit(x[treated == arm], outcome[treated == arm])
        for arm in (1, 0)
    )
    return np.subtract(*(model.predict(x) for model in models))


def forest(covariates, treated, outcome):
    x = pd.get_dummies(covariates, dtype=float)
    model = CausalForestDML(discrete_treatment=True, random_state=0)
    return model.fit(outcome, treated, X=x).effect(x)


def score(*study, truth):
    rows = ours(*study)
    effects = {"ours": rows.effect, "boosting": boosting(*study), "forest": forest(*study)}
    errors = {name: np.sqrt(np.mean((found - truth) ** 2)) for name, found in effects.items()}
    return errors | {"covered": truth.between(rows.low, rows.high).mean()}


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    for read, folder in zip((ihdp, acic), sys.argv[1:], strict=True):
        errors = pd.DataFrame(score(*study, truth=truth) for *study, truth in read(Path(folder)))
        errors.index += 1
        errors.loc["mean"] = errors.mean()
        print(read.__name__, errors.round(2), sep="\n", flush=True)


if __name__ == "__main__":
    main()
