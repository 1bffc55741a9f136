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
Weights = dict[str, torch.Tensor]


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


def layer(weights: Weights, name: str) -> tuple[torch.Tensor, torch.Tensor]:
    return weights[f"{name}.weight"], weights[f"{name}.bias"]


def normalise(weights: Weights, name: str, x: torch.Tensor) -> torch.Tensor:
    groups = next(g for g in (8, 4, 2, 1) if g == 1 or x.size(1) % g == 0 and x.size(1) >= 4 * g)
    return functional.group_norm(x, groups, *layer(weights, name))


def draw_scores(weights: Weights, inputs: torch.Tensor) -> torch.Tensor:
    """Replaces most of a private generator's noise by a draw from its mixture of Gaussians."""
    parts = ("metric", "cells", "selectors", "offsets", "means", "roots")
    metric, cells, selectors, offsets, means, roots = (weights[f"mixture.{p}"] for p in parts)
    picking, normal, labels = inputs.split([selectors.size(1), means.size(1), len(metric)], 1)
    distances = ((labels * metric)[:, None] - cells).square().sum(2)
    is_foreign = distances > distances.amin(1, keepdim=True) + 1e-3
    chosen = (picking @ selectors.T + offsets).masked_fill(is_foreign, -math.inf).argmax(1)
    scores = means[chosen] + (roots[chosen] @ normal[:, :, None])[:, :, 0]
    return torch.cat([picking, scores, labels], 1)


def generate_modulated(
    weights: Weights, inputs: torch.Tensor, width: int, height: int
) -> torch.Tensor:
    def leaky(x: torch.Tensor) -> torch.Tensor:
        return functional.leaky_relu(x, 0.2)

    if "mixture.roots" in weights:
        inputs = draw_scores(weights, inputs)
    style = leaky(functional.linear(inputs, *layer(weights, "style0")))
    style = leaky(functional.linear(style, *layer(weights, "style1")))

    def modulate(name: str, x: torch.Tensor) -> torch.Tensor:
        amounts = functional.linear(style, *layer(weights, f"{name}.modulation"))
        scale, shift = amounts[:, :, None, None].chunk(2, 1)
        return x * (1 + scale) + shift

    levels = sum(name.endswith(".up.weight") for name in weights)
    x = functional.linear(inputs, *layer(weights, "input"))
    x = x.view(len(inputs), height >> levels, width >> levels, -1).permute(0, 3, 1, 2)
    for level in range(levels, -1, -1):
        name = f"level{level}"
        blocks = sum(key.startswith(f"{name}.") and key.endswith(".in.weight") for key in weights)
        for block in (f"{name}.block{i}" for i in range(blocks)):
            inner = functional.conv2d(modulate(block, x), *layer(weights, f"{block}.in"), padding=1)
            x = x + functional.conv2d(leaky(inner), weights[f"{block}.out.weight"], padding=1)
        x = leaky(modulate(name, x))
        if level > 0:
            odd = ((height >> level - 1) % 2, (width >> level - 1) % 2)
            x = functional.conv_transpose2d(x, *layer(weights, f"{name}.up"), 2, 1, odd)
    return functional.conv_transpose2d(x, *layer(weights, "output"), padding=1).clamp(-1, 1)


def generate(weights: Weights, inputs: torch.Tensor, size: int, height: int = 0) -> torch.Tensor:
    """Maps noise and features to pictures, [rows, channels, height or size, size], from -1 to 1."""
    if "style0.weight" in weights:
        return generate_modulated(weights, inputs, size, height or size)
    levels = sum(name.startswith("up") for name in weights) // 2
    side = size >> levels
    x = functional.linear(inputs, *layer(weights, "input")).view(len(inputs), side, side, -1)
    x = x.permute(0, 3, 1, 2)
    for i in range(levels):
        x = normalise(weights, f"norm{i}", x).relu()
        odd = (size >> (levels - 1 - i)) % 2
        x = functional.conv_transpose2d(
            x, *layer(weights, f"up{i}"), stride=2, padding=1, output_padding=odd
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
    pictures = generate(
        weights, torch.tensor(inputs), gan["image_size"], gan.get("image_height", 0)
    )
    ours = (pictures * 127.5 + 128).floor().permute(0, 2, 3, 1).numpy()
    theirs = np.stack([np.atleast_3d(Image.open(samples / row["file_name"])) for row in rows])
    print(f"{len(rows)} pictures differ by {abs(ours - theirs).max():.0f} of 255 at most")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
