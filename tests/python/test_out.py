import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import command, images_of, weather

import causalgan
from causalgan.server import Server

PLACES = ["labels.CSV", "grid.png", "images.d/"]
FAR = {"depth": 100}


def files_under(folder):
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@pytest.fixture
def check(run, monkeypatch):
    """Checks that `out` takes one request, warns once, and leaves the result as it is."""
    requests, send = [], Server.run
    monkeypatch.setattr(Server, "run", lambda *both: requests.append(both[1]) or send(*both))

    def check(ask, out):
        with pytest.warns(causalgan.CausalGanWarning):
            plain = ask()
        requests.clear()
        with pytest.warns(causalgan.CausalGanWarning) as caught:
            saved = ask(out=f"ours/{out}")
        assert len(requests) == 1
        assert [str(warning.message) for warning in caught] == plain.warnings
        for name in (field.name for field in dataclasses.fields(plain)):
            is_table = isinstance(getattr(plain, name), pd.DataFrame)
            same = pd.testing.assert_frame_equal if is_table else np.testing.assert_equal
            same(getattr(saved, name), getattr(plain, name))

    return check


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("out", PLACES)
def test_samples(run, check, out, images):
    check(lambda **out: run.sample(300, do=FAR, images=images, inputs=images, **out), out)
    command("sample", run.path, "-n300", "--do=depth=100", f"--out=theirs/{out}")
    assert files_under("ours") == files_under("theirs") != {}


@pytest.mark.parametrize("rows", [None, "rows.csv"])
@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("out", PLACES)
def test_counterfactuals(run, check, out, images, rows):
    weather(70).to_csv("rows.csv", index=False)
    check(lambda **out: run.counterfactual(FAR, rows, images=images, count=70, **out), out)
    words = ["-n70", "--do=depth=100", *([f"--rows={rows}"] if rows else [])]
    command("counterfactual", run.path, *words, f"--out=theirs/{out}")
    assert files_under("ours") == files_under("theirs") != {}


def test_counterfactuals_of_real_images(run, check):
    labels = weather(5).set_axis(list("abcde"))
    check(lambda **out: run.counterfactual(FAR, labels, images=images_of(labels), **out), "edited")
    assert Path("ours/edited/sheet.png").exists()


@pytest.mark.parametrize(
    "words, message",
    [
        (["sample", "--out=a.csv", "--also=b.csv"], "has the same form as --out"),
        (["sample", "--out=a.csv", "--also=b.txt"], "--also b.txt: expected"),
        (["sample", "--out=a.png", "--also=b", "--array=c.npy"], "go with labels in CSV"),
        (["counterfactual", "--do=rain=1", "--held-out", "--out=a", "--also=b.png"], "no other"),
        (["counterfactual", "--do=rain=1", "--rows=r.csv", "--out=a", "--also=r.csv"], "overwrite"),
    ],
)
def test_a_second_place_that_cannot_be_written_is_refused(run, words, message):
    weather(3).to_csv("r.csv", index=False)
    with pytest.raises(AssertionError, match=message):
        command(words[0], run.path, *words[1:])
    assert list(files_under(".")) == [Path("r.csv")]
