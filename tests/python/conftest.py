import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import causalgan
from causalgan.program import program_path

EDGES = [("rain", "wet grass"), ("rain", "depth"), ("season", "rain")]
TINY = {"controller_steps": 20, "steps": 3, "width": 4, "batch_size": 8, "replicates": 0}


@pytest.fixture(scope="session", autouse=True)
def places(tmp_path_factory):
    """Gives the program a cache and a temporary folder that the tests can search."""
    folder = tmp_path_factory.mktemp("places")
    (folder / "tmp").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(folder / "tmp"))
        patch.setenv("CAUSALGAN_CACHE", str(folder / "cache"))
        yield folder


@pytest.fixture(autouse=True)
def work_in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    done = subprocess.run([program_path(), *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in words else done.stdout


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def weather(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    season = pd.Categorical.from_codes(rng.integers(3, size=rows), ["winter", "spring", "summer"])
    rain = rng.random(rows) < np.where(season == "summer", 0.2, 0.6)
    wet = rng.random(rows) < 0.15 + 0.7 * rain
    depth = rng.normal(size=rows) + 3 * rain
    return pd.DataFrame({"wet grass": wet, "rain": rain, "season": season, "depth": depth})


def images_of(labels, shape=(16, 16, 3)):
    noise = np.random.default_rng(1).integers(100, size=(len(labels), *shape))
    return (noise.T + 150 * labels["rain"].to_numpy()).T.astype(np.uint8)


@pytest.fixture(scope="session")
def run(tmp_path_factory, places):
    """A run with images and an editor, trained from memory."""
    labels = weather()
    out = tmp_path_factory.mktemp("trained") / "run"
    options = TINY | {"replicates": 20, "editor_steps": 200, "editor_width": 4}
    return causalgan.train(EDGES, labels, images_of(labels), out=out, holdout=0.1, **options)
