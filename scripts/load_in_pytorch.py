"""Draws a run's pictures in plain PyTorch, and compares them with those of `causalgan sample`.

    causalgan sample RUN -n 16 --seed 5 --out samples/
    python scripts/load_in_pytorch.py RUN samples/ 5

For the default preset. Needs torch, safetensors, NumPy and Pillow.
"""

import csv
import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

GAMMA = 0x9E3779B97F4A7C15


def mix(z: int) -> int:
    """SplitMix64's hash."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        z %= 2**64
        z = (z ^ z >> shift) * factor
    return z


def noise(seed: int, row: int, size: int) -> list[float]:
    """Returns the noise that `sample` uses for picture `row`. Any standard normal noise works."""
    key = seed
    for index in (9, 0, row):
        key = mix(mix(key + GAMMA) ^ index)
    words = [mix(key + (i + 1) * GAMMA) for i in range(size)]
    pairs = [(((w >> 41) + 0.5) / 2**23, (w % 2**23 + 0.5) / 2**23) for w in words]
    return [math.sqrt(-2 * math.log(u)) * math.cos(2 * math.pi * v) for u, v in pairs]


def features(node: dict[str, Any], text: str) -> list[float]:
    if node["kind"] == "binary":
        values = [2 * float(text) - 1]
    elif node["kind"] == "categorical":
        values = [float(level == text) for level in node["levels"]]
    else:
        x = float(text)
        if "outliers" in node:  # The generator reads them as just outside the range.
            low, high = node["range"]
            x = min(max(x, low - 2 * node["scale"]), high + 2 * node["scale"])
        values = [(x - node["mean"]) / node["scale"]]
    return values if node.get("conditions_image", True) else [0.0] * len(values)


def generate(weights: dict[str, torch.Tensor], inputs: torch.Tensor, size: int) -> torch.Tensor:
    """Maps noise and features to pictures, [rows, channels, size, size], from -1 to 1."""

    def layer(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    levels = sum(name.startswith("up") for name in weights) // 2
    side = size >> levels
    x = functional.linear(inputs, *layer("input")).view(len(inputs), side, side, -1)
    x = x.permute(0, 3, 1, 2)
    for i in range(levels):
        groups = next(
            g for g in (8, 4, 2, 1) if g == 1 or x.size(1) % g == 0 and x.size(1) >= 4 * g
        )
        x = functional.group_norm(x, groups, *layer(f"norm{i}")).relu()
        odd = (size >> (levels - 1 - i)) % 2
        x = functional.conv_transpose2d(
            x, *layer(f"up{i}"), stride=2, padding=1, output_padding=odd
        )
    return x.tanh()


def main(run: Path, samples: Path, seed: int) -> None:
    record = json.loads((run / "run.json").read_text())
    gan = record["options"]["gan"]
    with (samples / "metadata.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    inputs = [
        noise(seed, r, gan["noise_size"])
        + [x for node in record["nodes"] for x in features(node, row[node["name"]])]
        for r, row in enumerate(rows)
    ]
    weights = load_file(run / "generator.safetensors")
    pictures = generate(weights, torch.tensor(inputs), gan["image_size"])
    ours = (pictures * 127.5 + 128).floor().permute(0, 2, 3, 1).numpy()
    theirs = np.stack([np.atleast_3d(Image.open(samples / row["file_name"])) for row in rows])
    print(f"{len(rows)} pictures differ by {abs(ours - theirs).max():.0f} of 255 at most")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
