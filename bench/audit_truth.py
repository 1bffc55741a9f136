"""Compares `audit` with the truth. Needs PyTorch, and the Python package on the path.

audit_truth.py demo RUN            RUN was trained on the demo, with an editor
audit_truth.py faces RUN CELEBA    RUN was trained on the first 20,000 of CELEBA's rows

Three small CNNs learn Smiling at 64 x 64, from targets in which Male has a share of 0 to 0.35. On
the demo, the truth is the total effect among true twins. On CelebA, it is the gap between real
women and real men whose other labels are the same, among the rows after the first 30,000.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import nn

import causalgan

SHORTCUTS = {"none": 0, "weak": 0.15, "strong": 0.35}
CROP = (35, 55, 143, 163)
COLUMNS = ["direct", "total", "placebo", "real_gap", "completeness", "verdict"]


def as_input(pixels):
    return torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1


def train_classifier(pixels, answers, steps=1200):
    layers = []
    for inputs, outputs in ((3, 16), (16, 32), (32, 48), (48, 64)):
        layers += [nn.Conv2d(inputs, outputs, 3, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(1024, 1), nn.Flatten(0))
    adam = torch.optim.Adam(network.parameters())
    for step in range(steps):
        adam.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
        rows = torch.randint(len(pixels), (32,)).numpy()
        adam.zero_grad()
        logits = network(as_input(pixels[rows]))
        nn.BCEWithLogitsLoss()(logits, torch.tensor(answers[rows]).float()).backward()
        adam.step()
    network.eval().requires_grad_(False)
    return lambda images: np.concatenate(
        [network(part).sigmoid().numpy() for part in as_input(images).split(256)]
    )


def train_classifiers(labels, pixels):
    torch.manual_seed(0)
    return {
        name: train_classifier(
            pixels, ((1 - s) * labels["Smiling"] + s * labels["Male"]).to_numpy()
        )
        for name, s in SHORTCUTS.items()
    }


def on_demo(run):
    classifiers = train_classifiers(*causalgan.demo(4000, first=30_000))
    labels, pixels = causalgan.demo(1000, first=20_000)
    _, twins = causalgan.demo(1000, first=20_000, do="Male=1")
    women = (labels["Male"] == 0).to_numpy()
    truth = [(one(twins[women]) - one(pixels[women])).mean() for one in classifiers.values()]
    return run.audit(classifiers, {"Male": 1}, labels, images=pixels), truth


def framed(images):
    return np.stack([np.asarray(image.resize((64, 64), Image.BOX, CROP)) for image in images])


def on_faces(run, celeba):
    table = pd.read_csv(celeba / "list_attr_celeba.txt", sep=r"\s+", skiprows=1)[20_000:] > 0
    labels = table[[node["name"] for node in run.describe()["nodes"]]]
    pixels = framed(Image.open(celeba / "img_align_celeba" / name) for name in labels.index)
    classifiers = train_classifiers(labels[:10_000], pixels[:10_000])
    labels, pixels = labels[10_000:], pixels[10_000:]
    others = [name for name in labels if name != "Male"]
    truth = []
    for one in classifiers.values():
        cells = labels.assign(score=one(pixels)).groupby([*others, "Male"])["score"]
        means, counts = cells.mean().unstack().dropna(), cells.size().unstack().dropna()
        # A woman with lipstick has too few men to be compared with.
        weights = counts[False].where(counts[True] >= 20, 0)
        truth.append(np.average(means[True] - means[False], weights=weights))

    def score(images):
        small = framed(map(Image.fromarray, images))
        return {name: one(small) for name, one in classifiers.items()}

    return run.audit(score, {"Male": 1}), truth


if __name__ == "__main__":
    task = {("demo", 3): on_demo, ("faces", 4): on_faces}.get((*sys.argv[1:2], len(sys.argv)))
    if task is None:
        sys.exit(__doc__)
    audit, truth = task(causalgan.load(sys.argv[2]), *map(Path, sys.argv[3:]))
    print(audit.effects.set_index("score")[COLUMNS].assign(truth=truth).round(3).to_string())
