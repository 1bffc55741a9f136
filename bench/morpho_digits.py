"""Measures from the pixels what actions do to Morpho-MNIST digits. Needs PyTorch, NumPy and Pillow.

morpho_digits.py RUN FOLDER    RUN was trained on FOLDER's t10k-* files

A classifier that learns from the rows of FOLDER says whether a digit stays the same.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from label_quality import run
from PIL import Image
from private_images import CLASSIFIERS, accuracy, fit, read_idx

ACTIONS = ("thickness=1.5", "thickness=4", "intensity=110", "intensity=230")


def measure(pixels):
    """The stroke's width in pixels, and its median brightness, inside half of the peak."""
    large = np.asarray(Image.fromarray(pixels).resize((112, 112), Image.BICUBIC))
    ink = large >= large.max() / 2
    outline = (
        np.pi / 4 * sum(np.diff(ink, axis=a, prepend=False, append=False).sum() for a in (0, 1))
    )
    return ink.sum() / outline / 2, np.median(large[ink])


def pictures_in(folder):
    rows = list(csv.DictReader((folder / "metadata.csv").read_text().splitlines()))
    pixels = np.stack([np.asarray(Image.open(folder / row["file_name"])) for row in rows])
    return pixels, torch.tensor([int(row["label"]) for row in rows])


def main(trained, data, scratch):
    real = (
        read_idx(data / "t10k-images-idx3-ubyte.gz", 16).view(-1, 28, 28),
        read_idx(data / "t10k-labels-idx1-ubyte.gz", 8).long(),
    )

    classifier = fit(CLASSIFIERS["CNN"], real, 2000)

    def show(name, pixels, labels):
        stroke, brightness = np.mean([measure(p) for p in pixels], 0)
        same = accuracy(classifier, (torch.tensor(pixels), labels))
        print(f"{name:28} stroke {stroke:.2f}  brightness {brightness:3.0f}  same digit {same:.2f}")

    for action in ("", *ACTIONS):
        out = scratch / f"generated {action}"
        run("sample", trained, "-n", 500, *(["--do", action] if action else []), "--out", f"{out}/")
        show(out.name, *pictures_in(out))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(*map(Path, (*sys.argv[1:], folder)))
