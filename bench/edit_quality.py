"""Scores a run's editor against true counterfactuals. Needs NumPy and Pillow.

edit_quality.py demo RUN              RUN was trained on the demo
edit_quality.py draw FOLDER           writes 8,000 drawn scenes and their graph.dot into FOLDER
edit_quality.py scenes RUN            RUN was trained on those

The score is the mean absolute difference from the true twin, over that of the unchanged picture:
0 is perfect, and above 1 is worse than doing nothing. Training never sees the scored pictures.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

PROGRAM = os.environ.get("CAUSALGAN", Path(__file__).resolve().parents[1] / "build/bin/causalgan")
COUNT = 300
FACE_ACTIONS = ("Mustache=1", "Eyeglasses=1", "Smiling=1", "Young=0", "Male=1")
SCENE_ACTIONS = ("radius=6", "radius=3", "x=11", "x=20", "length=22", "length=9")
SCENE_GRAPH = "digraph scenes { x; radius -> length; }\n"
SIDE, FINENESS = 32, 4


def run(*arguments):
    subprocess.run([PROGRAM, *map(str, arguments)], check=True, capture_output=True)


def read_pictures(folder, pattern):
    return np.stack([np.asarray(Image.open(path)) for path in sorted(folder.glob(pattern))]) / 255


def scene_labels(number, action):
    """A ball's place and radius, and the length of a bar, which grows with the radius."""
    noise = np.random.default_rng([0, number])
    x = action.get("x", noise.uniform(8, 24))
    radius = action.get("radius", noise.uniform(2.5, 6.5))
    length = action.get("length", 9 + 1.5 * radius + noise.normal(0, 3.5))
    return {"x": x, "radius": radius, "length": length}


def draw_scene(number, x, radius, length):
    """Colours, stripes, heights and a few stones belong to the individual, and to no label."""
    style = np.random.default_rng([1, number])
    down, across = (np.mgrid[: SIDE * FINENESS, : SIDE * FINENESS] + 0.5) / FINENESS
    angle, phase = style.uniform(0, 2 * np.pi, 2)
    stripes = np.sin((np.cos(angle) * across + np.sin(angle) * down) / 3 + phase)
    picture = style.uniform(40, 110, 3) + 20 * stripes[..., None]
    for left, top in style.uniform(0, SIDE - 2, (3, 2)):
        picture[(abs(across - left - 1) < 1) & (abs(down - top - 1) < 1)] = style.uniform(0, 40, 3)
    picture[np.hypot(across - x, down - style.uniform(8, 14)) < radius] = style.uniform(130, 255, 3)
    bar = (abs(across - SIDE / 2) < length / 2) & (abs(down - style.uniform(24, 29)) < 2)
    picture[bar] = style.uniform(130, 255, 3)
    return Image.fromarray(picture.astype(np.uint8)).reduce(FINENESS)


def write_scenes(folder, numbers, action):
    folder.mkdir(parents=True)
    with (folder / "metadata.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file_name", "x", "radius", "length"])
        for number in numbers:
            labels = scene_labels(number, action)
            draw_scene(number, **labels).save(folder / f"{number:06}.png")
            table.writerow([f"{number:06}.png", *(f"{value:.3f}" for value in labels.values())])


def write_unseen(kind, folder, action):
    if kind == "demo":
        run("data", "demo", folder, "--first", 20_000, "-n", COUNT, *(action and ["--do", action]))
    else:
        name, _, value = action.partition("=")
        write_scenes(folder, range(8000, 8000 + COUNT), {name: float(value)} if action else {})


def score(kind, trained, scratch):
    write_unseen(kind, scratch / "originals", "")
    ratios = []
    for action in FACE_ACTIONS if kind == "demo" else SCENE_ACTIONS:
        write_unseen(kind, scratch / action, action)
        for source, out in (("originals", "edits"), (action, "twins")):
            # The twins pass through the program too, which resizes them as it does the originals.
            flags = ("--do", action, "-n", COUNT, "--out", scratch / f"{out} {action}")
            run("counterfactual", trained, "--data", scratch / source, *flags)
        truth = read_pictures(scratch / f"twins {action}", "*-original.png")
        before, after = (
            abs(read_pictures(scratch / f"edits {action}", f"*-{name}.png") - truth).mean()
            for name in ("original", "counterfactual")
        )
        ratios.append(after / before)
        print(f"{action:14} {ratios[-1]:.3f}")
    print(f"{'mean':14} {np.mean(ratios):.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("demo", "draw", "scenes"):
        sys.exit(__doc__)
    task, path = sys.argv[1], Path(sys.argv[2])
    if task == "draw":
        write_scenes(path, range(8000), {})
        (path / "graph.dot").write_text(SCENE_GRAPH)
    else:
        with tempfile.TemporaryDirectory() as folder:
            score(task, path, Path(folder))
