"""Scores a run on IDX data by classifiers that learn from its generated images alone.

private_images.py RUN FOLDER    FOLDER holds the real train-* and t10k-* files.

It scores the generator's start too, if the run has one. Needs PyTorch, NumPy and Pillow.
"""

import csv
import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/causalgan"


def read_idx(path, header):
    return torch.tensor(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header))


def generated_rows(run, count):
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "sample", run, "-n", str(count), "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader(Path(folder, "metadata.csv").read_text().splitlines()))
        pixels = np.stack([np.asarray(Image.open(Path(folder, row["file_name"]))) for row in rows])
    return torch.tensor(pixels), torch.tensor([int(row["label"]) for row in rows])


def read_real(folder, prefix):
    return (
        read_idx(folder / f"{prefix}-images-idx3-ubyte.gz", 16).view(-1, 28, 28),
        read_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", 8),
    )


def rows_of_start(run, count):
    """Samples from a copy of the run that has its start in the generator's place."""
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "export", run, "--to", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(run / "start.safetensors", Path(folder, "generator.safetensors"))
        return generated_rows(folder, count)


def fit(make_layers, train, steps=600, seed=0):
    """Returns the last weights: nothing is chosen by a test set."""
    torch.manual_seed(seed)
    classifier = nn.Sequential(*make_layers())
    adam = torch.optim.Adam(classifier.parameters())
    images, labels = train
    for _ in range(steps):
        rows = torch.randint(len(images), (64,))
        adam.zero_grad()
        nn.functional.cross_entropy(classifier(images[rows, None] / 255), labels[rows]).backward()
        adam.step()
    return classifier.eval()


@torch.no_grad()
def accuracy(classifier, test):
    guesses = [classifier(part[:, None] / 255) for part in test[0].split(500)]
    return (torch.cat(guesses).argmax(1) == test[1]).float().mean()


CLASSIFIERS = {
    "logistic regression": lambda: [nn.Flatten(), nn.Linear(784, 10)],
    "MLP": lambda: [nn.Flatten(), nn.Linear(784, 100), nn.ReLU(), nn.Linear(100, 10)],
    "CNN": lambda: [
        *(nn.Conv2d(1, 32, 3, 2, 1), nn.Dropout(0.5), nn.ReLU()),
        *(nn.Conv2d(32, 64, 3, 2, 1), nn.Dropout(0.5), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(64 * 7 * 7, 10)),
    ],
}


def train_features(train):
    """The 128 hidden features of a CNN that has learnt from real pictures."""
    layers = [
        *(nn.Conv2d(1, 16, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, 1, 1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * 7 * 7, 128), nn.ReLU(), nn.Linear(128, 10)),
    ]
    return fit(lambda: layers, train, steps=1000)[:-1]


@torch.no_grad()
def frechet_distance(features, first, second):
    a, b = (
        torch.cat([features(part[:, None] / 255) for part in images.split(500)]).double()
        for images in (first, second)
    )
    cov_a, cov_b = a.T.cov(), b.T.cov()
    shared = torch.linalg.eigvals(cov_a @ cov_b).real.clamp(min=0).sqrt().sum()
    return (a.mean(0) - b.mean(0)).square().sum() + cov_a.trace() + cov_b.trace() - 2 * shared


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run, folder = map(Path, sys.argv[1:])
    real = read_real(folder, "t10k")
    torch.manual_seed(0)
    features = train_features(read_real(folder, "train"))
    sets = {"generator": generated_rows(run, 10_000)}
    if (run / "start.safetensors").exists():
        sets["start"] = rows_of_start(run, 10_000)
    for title, generated in sets.items():
        print(f"{title}: Frechet distance {frechet_distance(features, generated[0], real[0]):.1f}")
        for name, make_layers in CLASSIFIERS.items():
            scores = [accuracy(fit(make_layers, generated, seed=seed), real) for seed in range(3)]
            print(f"  {name}: {np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})")
