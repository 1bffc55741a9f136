"""Scores a run's edits of Morpho-MNIST digits. Needs PyTorch, NumPy and Pillow.

edit_digits.py write IDX FOLDER       writes IDX's t10k-* files as a dataset with random targets
edit_digits.py score RUN PREDICTORS   RUN was trained on that, with --holdout 0.1

PREDICTORS is the folder with the three checkpoints of Morpho-MNIST's predictors that Melistas et
al. (2024) published with their benchmark. A row's target is the value of another, random row.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from edit_quality import read_pictures, run
from PIL import Image
from private_images import read_idx
from torch.nn import functional

# The predictors map these ranges to [-1, 1].
RANGES = {"thickness": (0.87598526, 6.255515), "intensity": (66.601204, 254.90317)}
NODES = ("thickness", "intensity", "label")


def write(idx, folder):
    pictures = read_idx(idx / "t10k-images-idx3-ubyte.gz", 16).view(-1, 28, 28).numpy()
    digits = read_idx(idx / "t10k-labels-idx1-ubyte.gz", 8).tolist()
    shapes = csv.DictReader((idx / "t10k-morpho.csv").read_text().splitlines())
    rows = [[s["thickness"], s["intensity"], d] for s, d in zip(shapes, digits, strict=True)]
    others = np.random.default_rng(0).permutation(len(rows))
    folder.mkdir(parents=True)
    with (folder / "metadata.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file_name", *NODES, *(f"new_{node}" for node in NODES)])
        for number, other in enumerate(others):
            Image.fromarray(pictures[number]).save(folder / f"{number:05}.png")
            table.writerow([f"{number:05}.png", *rows[number], *rows[other]])


def predict(folder, name, x, context=None):
    (path,) = folder.glob(f"{name}_classifier*.ckpt")
    state = torch.load(path, map_location="cpu", weights_only=True)["state_dict"]

    def activate(x, norm):
        parts = ("running_mean", "running_var", "weight", "bias")
        return functional.leaky_relu(
            functional.batch_norm(x, *(state[f"{norm}.{part}"] for part in parts))
        )

    for layer, stride in ((0, 1), (4, 2), (7, 1), (10, 2), (13, 1), (16, 2)):
        kernel = state[f"cnn.{layer}.weight"]
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        x = activate(x, f"cnn.{layer + 1}")
    x = x.mean((2, 3))
    if context is not None:
        x = torch.column_stack([x, context])
    x = activate(x @ state["fc.0.weight"].T, "fc.1")
    return (x @ state["fc.3.weight"].T + state["fc.3.bias"]).squeeze(1)


def show(title, predictors, out, kind, prefix=""):
    rows = list(csv.DictReader((out / "metadata.csv").read_text().splitlines()))
    truth = {node: torch.tensor([float(row[prefix + node]) for row in rows]) for node in NODES}
    pixels = torch.tensor(read_pictures(out, f"*-{kind}.png")).float()[:, None]
    x = 2 * functional.pad(pixels, (2, 2, 2, 2)) - 1
    unit = {node: 2 * (truth[node] - a) / (b - a) - 1 for node, (a, b) in RANGES.items()}
    print(f"{title:14}", end="")
    for node, (low, high) in RANGES.items():
        read = predict(predictors, node, x, unit["intensity"] if node == "thickness" else None)
        print(f" {node} error {(read - unit[node]).abs().mean() * (high - low) / 2:.3f} ", end="")
    right = predict(predictors, "digit", x).argmax(1) == truth["label"]
    print(f" digit {right.float().mean():.3f}")


def score(trained, predictors):
    with tempfile.TemporaryDirectory() as scratch:
        for node in NODES:
            out = Path(scratch, node)
            flags = ("--do", f"{node}=@new_{node}", "-n", 1000, "--out", out)
            run("counterfactual", trained, "--held-out", *flags)
            show(f"do {node}", predictors, out, "counterfactual")
        show("real digits", predictors, out, "original", "factual_")


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("write", "score"):
        sys.exit(__doc__)
    (write if sys.argv[1] == "write" else score)(*map(Path, sys.argv[2:]))
