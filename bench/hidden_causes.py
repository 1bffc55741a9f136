"""Compares answers under hidden causes, and richer actions, with those of known models.

hidden_causes.py binary | continuous | actions    100,000 rows each; needs NumPy
hidden_causes.py coverage                         200 tables of 1,000 rows
hidden_causes.py pictures FOLDER                  keeps its run and pictures; needs Pillow too
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from binary_models import Model, graph_text
from label_quality import run

ROWS = 100_000
GRAPHS = {
    "front door": ("X>M M>Y", "X>Y"),
    "napkin": ("W>Z Z>X X>Y", "W>X W>Y"),
    "confounded back door": ("X>Y Z>X Z>Y", "X>Z"),
    "two mediators": ("X>Y X>A A>Y A>B B>Y", "X>B Y>A"),
    "four hidden causes": ("B>A B>X B>C X>A A>Y C>Y", "B>X B>Y X>C X>Y"),
}


def edges_of(name):
    directed, bidirected = ([edge.split(">") for edge in text.split()] for text in GRAPHS[name])
    return sorted({node for edge in directed for node in edge}), directed, bidirected


def train(folder, name, graph, columns, *flags):
    folder = Path(folder)
    rows = zip(*columns.values(), strict=True)
    (folder / "t.csv").write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]))
    (folder / "g.txt").write_text(graph)
    run(
        "pretrain",
        "--graph",
        folder / "g.txt",
        "--data",
        folder / "t.csv",
        "--out",
        folder / name,
        *flags,
    )
    return folder / name


def ask(out, question):
    return json.loads(run("query", out, "--json", *question.split()))


def biases(model, directed):
    """How far off the graph without its hidden causes is, and how far P(Y | X) is."""
    seen = model.table()
    plain = np.ones_like(seen)
    for node in set(model.nodes) - {"X"}:
        plain = plain * model.conditional(seen, [node], [a for a, b in directed if b == node])
    truth = model.conditional(model.table(["X"]), ["Y"], ["X"])
    return [np.abs(model.conditional(t, ["Y"], ["X"]) - truth).max() for t in (plain, seen)]


def confounded_model(name, rng):
    """Changes a random model's chances one at a time, and keeps what adds to its biases."""
    nodes, directed, bidirected = edges_of(name)
    model = Model(nodes, directed, bidirected, lambda shape: rng.uniform(0.1, 0.9, shape))
    best = 0
    for _ in range(2000):
        chances = model.factors[rng.choice(nodes)][0].reshape(-1, 2)
        cell, one = rng.integers(len(chances)), rng.uniform(0.05, 0.95)
        old, chances[cell] = chances[cell].copy(), (1 - one, one)
        score = np.minimum(biases(model, directed), 0.15).sum()
        if score > best:
            best = score
        else:
            chances[cell] = old
    return model


def draw_rows(model, count, rng):
    table = model.table()
    cells = rng.choice(table.size, count, p=table.ravel())
    counted = np.bincount(cells, minlength=table.size).reshape(table.shape) / count
    return dict(zip(model.nodes, np.unravel_index(cells, table.shape), strict=True)), counted


def chances_of_y(model, table):
    """P(Y = 1) for X = 0 and X = 1, averaged over the axes that it should not depend on."""
    axes = [model.nodes.index("X"), model.nodes.index("Y")]
    return np.moveaxis(table, axes, [0, 1]).reshape(2, 2, -1).mean(2)[:, 1]


def binary():
    rng = np.random.default_rng(1)
    for name in GRAPHS:
        nodes, directed, bidirected = edges_of(name)
        model = confounded_model(name, rng)
        truth = chances_of_y(model, model.conditional(model.table(["X"]), ["Y"], ["X"]))
        columns, counted = draw_rows(model, ROWS, rng)
        errors = []
        with tempfile.TemporaryDirectory() as folder:
            for label, hidden in (("ignoring", []), ("ours", bidirected)):
                out = train(folder, label, graph_text(nodes, directed, hidden), columns)
                answers = [ask(out, f"Y=1 --do X={x}")["probability"] for x in (0, 1)]
                errors.append(np.abs(answers - truth).max())
            verdict = run("graph", "identify", Path(folder, "g.txt"), "Y", "--do", "X", "--json")
        formula = chances_of_y(model, model.evaluate(json.loads(verdict)["formula"], counted))
        print(
            f"{name}: off by {errors[1]:.4f}; "
            f"the formula on counts by {np.abs(formula - truth).max():.4f}; "
            f"ignoring the hidden causes by {errors[0]:.3f}; "
            f"P(Y | X) by {biases(model, directed)[1]:.3f}"
        )


def coverage():
    rng = np.random.default_rng(2)
    for name in ("front door", "napkin"):
        model = confounded_model(name, rng)
        low, high = chances_of_y(model, model.conditional(model.table(["X"]), ["Y"], ["X"]))
        covered = 0
        for _ in range(100):
            with tempfile.TemporaryDirectory() as folder:
                out = train(
                    folder, "r", graph_text(*edges_of(name)), draw_rows(model, 1000, rng)[0]
                )
                interval = ask(out, "Y=1 --do X=1 --against X=0")["effect"]["interval"]
            covered += interval[0] <= high - low <= interval[1]
        print(f"{name}: {covered} of 100 intervals cover the effect")


def front_door(noise, x=None):
    u = noise()
    x = u + noise() if x is None else x
    m = np.tanh(x) + 0.5 * x + noise()
    return {"X": x, "M": m, "Y": m - 1.5 * u + 0.5 * noise()}


def napkin(noise, x=None):
    u, v = noise(), noise()
    w = u + v + 0.5 * noise()
    z = 0.5 * w + noise()
    x = 0.7 * z + u + noise() if x is None else x
    return {"W": w, "Z": z, "X": x, "Y": 0.5 * x + 2 * v + 0.5 * noise()}


def continuous():
    rng = np.random.default_rng(3)
    for name, model in (("front door", front_door), ("napkin", napkin)):
        nodes, directed, bidirected = edges_of(name)
        columns = model(lambda: rng.normal(size=ROWS))
        truth = (model(lambda: rng.normal(size=4_000_000), 2)["Y"] > 1).mean()
        with tempfile.TemporaryDirectory() as folder:
            for label, hidden in (("ours", bidirected), ("ignoring", [])):
                out = train(folder, label, graph_text(nodes, directed, hidden), columns)
                start = time.monotonic()
                answer = ask(out, "Y>1 --do X=2")
                print(
                    f"{name}, {label}: P(Y>1 | do X=2) is {truth:.4f}; "
                    f"got {answer['probability']:.4f} "
                    f"{np.round(answer['interval'], 4)} in {time.monotonic() - start:.1f} s"
                )


def actions():
    rng = np.random.default_rng(4)
    z = rng.integers(0, 2, ROWS)
    t = (rng.random(ROWS) < 0.2 + 0.6 * z).astype(int)
    m = 1 + 2 * t + rng.normal(size=ROWS)
    y = t + m + t * m + 2 * t * z + rng.normal(size=ROWS)
    truths = {
        "--do t=1 --against t=0": 7,
        "--do t=1 --against t=0 --before t=1": 7.6,
        "--do t=1 --against t=0 --keep m": 3,
        "--do m+=0.5 --against m+=0": 0.75,
        "--do m*=1.1 --against m*=1": 0.35,
    }
    with tempfile.TemporaryDirectory() as folder:
        out = train(folder, "r", "z -> t -> m -> y; t -> y <- z", {"z": z, "t": t, "m": m, "y": y})
        for question, truth in truths.items():
            effect = ask(out, "y " + question)["effect"]
            print(
                f"{question}: {truth}; got {effect['difference']:.3f} "
                f"{np.round(effect['interval'], 3)}"
            )


def pictures(folder):
    """X is a frame, M makes a disc large, and Y makes it red and not blue."""
    from PIL import Image

    def draw(x, m, y):
        down, across = np.indices((32, 32)) - rng.uniform(13, 18, (2, 1, 1))
        picture = np.full((32, 32, 3), rng.uniform(190, 240))
        picture[np.hypot(down, across) < rng.uniform(4, 5.5) + 4 * m] = (
            (210, 40, 40) if y else (40, 60, 210)
        )
        if x:
            picture[[0, 1, -2, -1]] = picture[:, [0, 1, -2, -1]] = 30
        return Image.fromarray(picture.astype(np.uint8))

    def read(path):
        """Reads X, M and Y from the pixels by fixed rules."""
        picture = np.asarray(Image.open(path).convert("RGB"), float)
        redness = picture[..., 0] - picture[..., 2]
        return picture[0].mean() < 120, (np.abs(redness) > 80).sum() > 145, redness.sum() > 0

    rng = np.random.default_rng(5)
    model = confounded_model("front door", rng)
    columns, counted = draw_rows(model, 4000, rng)
    data = Path(folder, "data")
    data.mkdir(parents=True)
    with (data / "metadata.csv").open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["file_name", "X", "M", "Y"])
        for i, row in enumerate(zip(columns["X"], columns["M"], columns["Y"], strict=True)):
            draw(*row).save(data / f"{i}.png")
            assert read(data / f"{i}.png") == row
            writer.writerow([f"{i}.png", *row])
    graph, out = Path(folder, "g.txt"), Path(folder, "run")
    graph.write_text(graph_text(*edges_of("front door")))
    run("train", "--graph", graph, "--data", data, "--plan-minutes", 3, "--out", out)
    for x in (0, 1):
        run("sample", out, "--do", f"X={x}", "-n", 5000, "--out", f"{folder}/do{x}/")
        shown = np.zeros((2, 2, 2))
        for path in Path(folder, f"do{x}").glob("*.png"):
            frame, large, red = map(int, read(path))
            shown[large, frame, red] += 1 / 5000
        truth = model.table(["X"]) * (np.arange(2) == x)[:, None]
        seen = counted * (np.arange(2) == x)[:, None]
        print(
            f"do X={x}: the pictures have a TVD of {np.abs(shown - truth).sum() / 2:.3f}; "
            f"real ones given X={x} have {np.abs(seen / seen.sum() - truth).sum() / 2:.3f}"
        )


if __name__ == "__main__":
    modes = (binary, continuous, actions, coverage, pictures)
    {mode.__name__: mode for mode in modes}[sys.argv[1]](*sys.argv[2:])
