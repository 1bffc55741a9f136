"""Scores a run's edits of CelebA faces that it never saw. Needs PyTorch, NumPy and Pillow.

edit_faces.py CELEBA RUN FOLDER    RUN was trained on what `image_quality.py split` writes

The judge is the classifier of image_quality.py. FOLDER keeps it for later runs of the same graph
and size, and gets the edits of each action, with their sheets.
"""

import csv
import json
import shutil
import sys
from pathlib import Path

import torch
from edit_quality import run
from image_quality import ATTRIBUTES, as_tensors, read_parts, real_rows, train_classifier
from PIL import Image

ACTIONS = [(name, value) for name in ("Smiling", "Eyeglasses", "Male") for value in (1, 0)]


def prepare(celeba, folder, names, size):
    header, _, for_judge, unseen = read_parts(celeba)
    (folder / "unseen").mkdir(parents=True)
    (folder / "unseen" / ATTRIBUTES).write_text("\n".join([str(len(unseen)), header, *unseen, ""]))
    (folder / "unseen/img_align_celeba").symlink_to(celeba.resolve() / "img_align_celeba")
    torch.manual_seed(0)
    judge = train_classifier(*real_rows(celeba, header, for_judge, names, size))
    torch.save(judge, folder / "judge.pt")


@torch.no_grad()
def read_edits(judge, out, names):
    """The judge's readings before and after the edits, and which labels the action changed."""
    rows = list(csv.DictReader((out / "metadata.csv").read_text().splitlines()))
    changed = [[row[name] != row[f"factual_{name}"] for name in names] for row in rows]
    readings = []
    for kind in ("original", "counterfactual"):
        paths = (out / row["file_name"].replace("counterfactual", kind) for row in rows)
        readings.append(judge(as_tensors(map(Image.open, paths), changed)[0]) > 0)
    return *readings, torch.tensor(changed)


def main(celeba, trained, folder):
    record = json.loads((trained / "run.json").read_text())
    names, size = record["graph"]["nodes"], record["options"]["gan"]["image_size"]
    if not folder.exists():
        prepare(celeba, folder, names, size)
    judge = torch.load(folder / "judge.pt", weights_only=False)
    for name, value in ACTIONS:
        out = folder / trained.name / f"{name}={value}"
        shutil.rmtree(out, ignore_errors=True)
        flags = ("--given", f"{name}={1 - value}", "--do", out.name, "-n", 500, "--out", out)
        run("counterfactual", trained, "--data", folder / "unseen", *flags)
        before, after, changed = read_edits(judge, out, names)
        shown = (after[:, names.index(name)] == value).float().mean()
        kept = (before == after)[~changed].float().mean()
        print(f"{out.name:13} {len(after)} edits: new value {shown:.3f}, others kept {kept:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
