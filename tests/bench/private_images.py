"""Scores a run on IDX data by a classifier that learns from its generated images alone.

private_images.py RUN FOLDER    FOLDER holds the real t10k-* files. Needs PyTorch, NumPy and Pillow.
"""

import csv
import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/causalgan"


def read_idx(path, header):
    return torch.tensor(np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header))


def generated_rows(run, count):
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "sample", run, "-n", str(count), "--out", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader(Path(folder, "metadata.csv").read_text().splitlines()))
        pixels = np.stack([np.asarray(Image.open(Path(folder, row["file_name"]))) for row in rows])
    return torch.tensor(pixels), torch.tensor([int(row["label"]) for row in rows])


def fit(make_layers, train, steps=600):
    """Returns the last weights: nothing is chosen by a test set."""
    torch.manual_seed(0)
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

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    run, folder = map(Path, sys.argv[1:])
    real = (
        read_idx(folder / "t10k-images-idx3-ubyte.gz", 16).view(-1, 28, 28),
        read_idx(folder / "t10k-labels-idx1-ubyte.gz", 8),
    )
    generated = generated_rows(run, 10_000)
    for name, make_layers in CLASSIFIERS.items():
        print(f"{name}: {accuracy(fit(make_layers, generated), real):.3f}")
