"""Measures a generator on images that its run never saw. Needs PyTorch, NumPy and Pillow.

image_quality.py split CELEBA FOLDER    writes FOLDER/gan, a dataset of the first 64% of the rows
image_quality.py judge CELEBA RUN       judges a run that was trained on that
image_quality.py demo RUN               judges a run that was trained on the demo

The judge is a classifier with another architecture than the labeler's. It learns from the next 26%
of the rows, and is itself scored on the last 10%. For the demo, those are 9,000 and 1,000
faces that follow its 20,000.
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

PROGRAM = Path(__file__).resolve().parents[1] / "build/bin/causalgan"
ATTRIBUTES = "list_attr_celeba.txt"


def read_parts(celeba):
    """Returns the header, and the lines for the GAN, for the classifier and for its test."""
    _, header, *lines = (celeba / ATTRIBUTES).read_text().splitlines()
    first, second = len(lines) * 64 // 100, len(lines) * 90 // 100
    return header, lines[:first], lines[first:second], lines[second:]


def split(celeba, folder):
    header, lines, _, _ = read_parts(celeba)
    (folder / "gan").mkdir(parents=True)
    (folder / "gan" / ATTRIBUTES).write_text("\n".join([str(len(lines)), header, *lines, ""]))
    (folder / "gan/img_align_celeba").symlink_to(celeba.resolve() / "img_align_celeba")


def as_tensors(images, labels):
    pixels = torch.tensor(np.stack([np.asarray(image) for image in images]))
    return pixels.permute(0, 3, 1, 2) / 127.5 - 1, torch.tensor(labels).float()


def real_rows(celeba, header, lines, names, size):
    rows = [dict(zip(["file", *header.split()], line.split(), strict=True)) for line in lines]
    whole = (Image.open(celeba / "img_align_celeba" / row["file"]) for row in rows)
    images = (image.resize((size, size), Image.BOX, (35, 55, 143, 163)) for image in whole)
    return as_tensors(images, [[row[name] == "1" for name in names] for row in rows])


def written_rows(arguments, names, size, skip=0):
    """The dataset that the program writes into the folder after `arguments`."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([PROGRAM, *arguments, folder], check=True, stdout=subprocess.DEVNULL)
        rows = list(csv.DictReader(Path(folder, "metadata.csv").read_text().splitlines()))[skip:]
        whole = (Image.open(Path(folder, row["file_name"])) for row in rows)
        images = (image.resize((size, size), Image.BOX) for image in whole)
        return as_tensors(images, [[row[name] == "1" for name in names] for row in rows])


def train_classifier(images, labels, steps=1500):
    layers = []
    for inputs, outputs, stride in ((3, 32, 1), (32, 64, 2), (64, 96, 2), (96, 128, 2)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
    head = [nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Dropout(0.3), nn.Linear(2048, len(labels.T))]
    classifier = nn.Sequential(*layers, *head)
    adam = torch.optim.Adam(classifier.parameters())
    balance = labels / (2 * labels.mean(0)) + (1 - labels) / (2 - 2 * labels.mean(0))
    for step in range(steps):
        adam.param_groups[0]["lr"] = 2e-3 * (1 - step / steps)
        rows = torch.randint(len(images), (64,))
        logits = classifier(images[rows].flip(3) if step % 2 else images[rows])
        adam.zero_grad()
        nn.BCEWithLogitsLoss(balance[rows])(logits, labels[rows]).backward()
        adam.step()
    return classifier.eval()


@torch.no_grad()
def balanced_accuracy(classifier, images, labels):
    right = torch.cat([classifier(part) > 0 for part in images.split(500)]) == labels
    return sum((right * side).sum(0) / side.sum(0) for side in (labels, 1 - labels)) / 2


def distance_within_labels(images, labels):
    """The mean Euclidean distance between pairs of images whose labels are all equal."""
    keys, order = labels.unique(dim=0, return_inverse=True)[1].sort(stable=True)
    return images[order].flatten(1).diff(dim=0)[keys.diff() == 0].norm(dim=1).mean()


def judge_on_celeba(celeba, run):
    header, _, *parts = read_parts(celeba)
    judge(run, lambda names, size: [real_rows(celeba, header, p, names, size) for p in parts])


def judge_on_demo(run):
    def unseen_faces(names, size):
        rows = written_rows(["data", "demo", "-n", "30000"], names, size, skip=20_000)
        return zip(*(part.split(9000) for part in rows), strict=True)

    judge(run, unseen_faces)


def judge(run, read_real_rows):
    torch.manual_seed(0)
    record = json.loads((run / "run.json").read_text())
    names, size = record["graph"]["nodes"], record["options"]["gan"]["image_size"]
    for_training, real = read_real_rows(names, size)
    classifier = train_classifier(*for_training)
    fake = written_rows(["sample", run, "-n", "10000", "--out"], names, size)
    scores = (balanced_accuracy(classifier, *rows) for rows in (real, fake))
    print(f"{'balanced accuracy':22} real  generated")
    for name, on_real, on_fake in zip(names, *scores, strict=True):
        print(f"{name:22} {on_real:.3f} {on_fake:.3f}")
    variety = distance_within_labels(*fake) / distance_within_labels(*real)
    action = ["--do", "Mustache=1", "--given", "Male=0"]
    women, _ = written_rows(["sample", run, "-n", "1000", *action, "--out"], names, size)
    seen = dict(zip(names, (classifier(women) > 0).float().mean(0), strict=True))
    print(f"women under do Mustache=1: {seen['Mustache']:.2f} show one, ", end="")
    print(f"and {1 - seen['Male']:.2f} are read as women")
    print(f"pixel distance within equal labels, generated / real: {variety:.3f}")


if __name__ == "__main__":
    tasks = {("split", 4): split, ("judge", 4): judge_on_celeba, ("demo", 3): judge_on_demo}
    task = tasks.get((*sys.argv[1:2], len(sys.argv)))
    if task is None:
        sys.exit(__doc__)
    task(*map(Path, sys.argv[2:]))
