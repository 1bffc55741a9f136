import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import command
from PIL import Image

import causalgan
from causalgan.program import program_path

SHADE = 100 / 255
SCORER = """
import sys
from pathlib import Path
import numpy as np
from PIL import Image
print("file_name,=left,right")
for file in Path(sys.argv[-1]).iterdir():
    x = np.asarray(Image.open(file)) / 255
    assert x.shape == (32, 32)
    print(file, x[:, :16].mean(), x[:, 16:].mean(), sep=",")
"""


def halves(count, seed):
    """`cause` brightens the left half, and its effect `result` the right one."""
    rng = np.random.default_rng(seed)
    cause = rng.integers(2, size=count)
    result = (rng.random(count) < 0.25 + 0.5 * cause).astype(int)
    shown = np.stack([cause, result], 1).repeat(16, 1)[:, None, :]
    pixels = rng.integers(40, 90, (count, 1, 1)) + rng.integers(8, size=(count, 32, 32))
    return pd.DataFrame({"cause": cause, "result": result}), (pixels + 100 * shown).astype(np.uint8)


def left_and_right(images):
    return {
        "left": images[:, :, :16].mean((1, 2)) / 255,
        "right": images[:, :, 16:].mean((1, 2)) / 255,
    }


@pytest.fixture(scope="module")
def edits(tmp_path_factory, places):
    out = tmp_path_factory.mktemp("audited") / "run"
    options = {"steps": 1, "width": 2, "editor_steps": 700, "editor_width": 4, "image_size": 16}
    return causalgan.train([("cause", "result")], *halves(800, 0), out=out, holdout=0.2, **options)


@pytest.fixture
def photos():
    labels, pixels = halves(120, 1)
    Path("photos").mkdir()
    labels["file_name"] = [f"{i}.png" for i in labels.index]
    labels["patient_id"] = labels.index // 3
    for name, image in zip(labels["file_name"], pixels, strict=True):
        Image.fromarray(image).save(f"photos/{name}")
    labels.to_csv("photos/metadata.csv", index=False)
    return labels, pixels


def test_the_direct_effect_leaves_out_what_the_label_causes(edits):
    labels, pixels = halves(400, 2)
    audit = edits.audit(left_and_right, {"cause": 1}, labels, images=pixels)
    left, right = (row for _, row in audit.effects.iterrows())
    assert left["pictures"] == (labels["cause"] == 0).sum()
    assert left["direct"] == pytest.approx(SHADE, abs=0.05)
    assert left["real_gap"] == pytest.approx(SHADE, abs=0.02)
    assert left["completeness"] == pytest.approx(left["direct"] / SHADE, abs=0.08)
    assert left["placebo"] == pytest.approx(0, abs=0.04)
    assert right["direct"] == pytest.approx(0, abs=0.02)
    assert right["total"] == pytest.approx(SHADE / 2, abs=0.06)
    assert (left["verdict"], right["verdict"]) == ("dependence", "no dependence")
    assert set(audit.subgroups["subgroup"]) == {"result=0", "result=1"}


def test_by_default_it_audits_the_held_out_pictures_and_each_action_alone(edits):
    effects = edits.audit(lambda x: x.mean((1, 2)), ["cause=1", "cause=0"]).effects
    assert effects["pictures"].sum() == 160
    assert list(np.sign(effects["direct"])) == [1, -1]


def test_an_editor_that_does_too_little_clears_nobody():
    labels, pixels = halves(200, 0)
    options = {"steps": 1, "width": 2, "editor_steps": 1, "editor_width": 2, "image_size": 16}
    with pytest.warns(causalgan.CausalGanWarning, match="less than half"):
        run = causalgan.train([("cause", "result")], labels, pixels, **options)
    effects = run.audit(left_and_right, {"cause": 1}, labels, images=pixels).effects
    assert set(effects["verdict"]) == {"inconclusive"}


def test_the_command_equals_python_and_writes_its_files(edits, photos):
    Path("my score.py").write_text(SCORER)
    classifier = shlex.join([sys.executable, "my score.py"])
    words = ["--do=cause=1", "--data=photos", "--out=audit", "--json"]
    found = command("audit", edits.path, "--classifier", classifier, *words)
    assert found["group_by"] == "patient_id"
    labels, pixels = photos
    same = edits.audit(
        left_and_right, {"cause": 1}, labels.drop(columns="file_name"), images=pixels
    )
    for theirs, (_, ours) in zip(found["effects"], same.effects.iterrows(), strict=True):
        assert theirs["direct_interval"] == pytest.approx(ours["direct_interval"])
    pairs = pd.read_csv("audit/pairs.csv").query('score == "\'=left"')
    assert (pairs["direct"] - pairs["before"]).mean() == pytest.approx(
        found["effects"][0]["direct"]
    )
    assert list(pairs["source"]) == list(labels.query("cause == 0")["file_name"])
    assert Path("audit/report.html").read_text().count("data:image/png") == 6


def test_pictures_whose_label_is_an_unsure_guess_are_marked_and_left_out(edits):
    labels, pixels = halves(60, 3)
    # These lie at all shades between the two levels.
    between = np.repeat(pixels[labels["cause"] == 0][:1], 100, axis=0)
    between[:, :, :16] += np.arange(100, dtype=np.uint8)[:, None, None]
    pixels = np.concatenate([pixels, between])
    with pytest.warns(causalgan.CausalGanWarning):
        marked = edits.counterfactual({"cause": 1}, images=pixels).labels["unsure"] == "cause"
        effects = edits.audit(left_and_right, {"cause": 1}, images=pixels).effects
    assert not marked[:60].any() and marked.any()
    assert list(effects["unsure"]) == [marked.sum()] * 2


def test_counterfactual_states_the_scores_and_keeps_the_full_size(edits, photos):
    words = ["--do=cause=1", "--data=photos", "--full-size", "--out=e", "--json"]
    found = command("counterfactual", edits.path, *words)
    assert found["reconstruction_error"] is None
    (scores,) = found["editor_scores"]
    assert (scores["node"], scores["to"]) == ("cause", "1")
    assert scores["completeness"] == pytest.approx(1, abs=0.2)
    assert np.array_equal(Image.open("e/000000-original.png"), photos[1][0])
    assert "160 real pictures that the editor never saw" in (edits.path / "report.html").read_text()


@pytest.mark.parametrize(
    "classifier, status, message",
    [
        ("no-such-program", 2, "cannot start no-such-program"),
        ("ls | wc", 2, "without a shell"),
        ("'$(touch made)'", 2, "cannot start"),
        ("false", 1, "exit code 1"),
        ("sh -c 'echo file_name,s; echo 00000000.png,1'", 2, "no row for 00000001.png"),
        ("sh -c 'echo file_name,s; ls $0 | sed s/$/,nan/'", 2, '"nan" in column "s"'),
        ("sh -c 'echo name,s; echo a,1'", 2, "needs the column file_name"),
    ],
)
def test_a_faulty_classifier_gets_a_clear_error(edits, photos, classifier, status, message):
    words = [
        "audit",
        edits.path,
        "--classifier",
        classifier,
        "--do=cause=1",
        "--data=photos",
        "-n2",
    ]
    done = subprocess.run([program_path(), *words], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert not Path("made").exists()


def test_an_error_in_a_python_classifier_reaches_the_caller(edits):
    with pytest.raises(ZeroDivisionError):
        edits.audit(lambda images: 1 / 0, {"cause": 1}, count=2)
    with pytest.raises(causalgan.InputError, match="gave 1 scores for"):
        edits.audit(lambda images: 0.5, {"cause": 1}, count=2)
