"""The paper's controller on CelebA's nine labels: TVD curves, and how discrete its outputs are."""

import json
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .chart import Curve, draw_curves
from .program import on_every_core, run

# The authors' TVDs, from the logs in mkocaoglu/CausalGAN. Those logs number each step one higher.
AUTHORS: dict[str, Curve] = {
    "big_causal_graph": {5000: 0.207, 10000: 0.157, 18000: 0.138},
    "complete_big_causal_graph": {5000: 0.185, 10000: 0.081, 18000: 0.046},
    "reverse_complete_big_causal_graph": {5000: 0.197, 10000: 0.073, 18000: 0.053},
}


@dataclass
class Fit:
    graph: str
    seed: int
    curve: Curve
    near_discrete: float


def fit(attributes: Path, graph: str, seed: int, steps: int) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        data = ["--graph", graph, "--data", attributes, "--holdout", 0]
        length = ["--steps", steps, "--seed", seed, "--threads", 1]
        result = json.loads(
            run("pretrain", "--preset", "paper", *data, *length, "--out", folder, "--json")
        )
        lines = map(json.loads, Path(folder, "metrics.jsonl").read_text().splitlines())
    curve = {line["step"]: line["fit"]["tvd"] for line in lines if "fit" in line}
    curve[steps] = result["tvd"]  # the final TVD is measured on more samples
    return Fit(graph, seed, curve, result["near_discrete"])


def reproduce(attributes: Path, seeds: int, steps: int, out: Path) -> str:
    """Writes tvd.csv and tvd.svg, and returns a table."""
    jobs = [(graph, seed) for graph in AUTHORS for seed in range(seeds)]
    fits = on_every_core(lambda job: fit(attributes, *job, steps), jobs)
    rows = [f"{f.graph},{f.seed},{step},{tvd:.5f}" for f in fits for step, tvd in f.curve.items()]
    (out / "tvd.csv").write_text("\n".join(["graph,seed,step,tvd", *rows, ""]))

    shown = sorted({step for step in AUTHORS["big_causal_graph"] if step < steps} | {steps})
    table = [
        f"Median TVD of {seeds} seeds, with the authors' in brackets",
        f"{'graph':35}{''.join(f'step {step:<11,}' for step in shown)}last, all seeds  near 0 or 1",
    ]
    medians = {}
    for graph, logged in AUTHORS.items():
        own = [f for f in fits if f.graph == graph]
        medians[graph] = {s: statistics.median(f.curve[s] for f in own) for s in own[0].curve}
        cells = [f"{medians[graph][s]:.3f} ({logged.get(s, '-')})" for s in shown]
        last = [f.curve[steps] for f in own]
        table.append(
            f"{graph:35}{''.join(f'{cell:16}' for cell in cells)}"
            f"{min(last):.3f} to {max(last):.3f}   "
            f"{statistics.median(f.near_discrete for f in own):.1%}"
        )
    (out / "tvd.svg").write_text(draw_curves(medians, AUTHORS))
    return "\n".join(table)
