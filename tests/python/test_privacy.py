"""Plants canaries in a frame, and looks for them in all that a private run gives."""

import copy
import logging
import pickle
import re
import shutil
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import causalgan

pytestmark = pytest.mark.filterwarnings("ignore::causalgan.CausalGanWarning")

EDGES = [("smokes", "diagnosis"), ("smokes", "dose")]
NODES = ["smokes:binary", "diagnosis:categorical:flu,cold", "dose:continuous:0,1"]
PRIVATE = {"dp_epsilon": 4, "dp_accountant": "rdp", "steps": 3}
IMAGES = {"steps": 2, "width": 4, "model": "dcgan", "batch_size": 8, "dp_noise": 50}
ROWS = 120
EXTREME = 987654.25
CANARIES = [b"kuru", b"patient-", b"987654", np.float64(EXTREME).tobytes()]


def patients(last="flu"):
    """The last row has an extreme dose, and the diagnosis `last`. No graph declares "kuru"."""
    rng = np.random.default_rng(0)
    diagnoses = [*rng.choice(["flu", "cold"], ROWS - 1), last]
    ids = [f"patient-{row}" for row in range(ROWS)]
    columns = {
        "dose": [*rng.random(ROWS - 1), EXTREME],
        "diagnosis": pd.Categorical(diagnoses, ["kuru", "cold", "NA", "flu"]),
        "smokes": rng.random(ROWS) < 0.5,
        "ticket": ids,
    }
    return pd.DataFrame(columns, index=ids)


def pixels():
    return np.random.default_rng(1).integers(256, size=(ROWS, 16, 16), dtype=np.uint8)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    out = tmp_path_factory.mktemp("private") / "run"
    return causalgan.train(EDGES, patients(), node=NODES, out=out, **PRIVATE).path


@pytest.fixture(params=["keywords", "config", "resume", "train with resume", "controller"])
def train_privately(request, earlier):
    """Gives a function that trains a frame, for each way of switching privacy on."""

    def train(frame, nodes):
        if request.param == "keywords":
            return causalgan.train(EDGES, frame, node=nodes, **PRIVATE)
        if request.param == "config":
            lines = [f"{name.replace('_', '-')} = {value!r}\n" for name, value in PRIVATE.items()]
            Path("c.toml").write_text("".join(lines))
            return causalgan.train(EDGES, frame, node=nodes, config="c.toml")
        if request.param == "controller":
            return causalgan.train(None, frame, pixels(), controller=earlier, **IMAGES)
        shutil.copytree(earlier, "run")
        if request.param == "resume":
            return causalgan.Run("run").resume(frame)
        return causalgan.train(EDGES, frame, resume=True, out="run")

    return train


def assert_clean(what, content):
    # The digits of a canary can occur by chance, among the decimals of another number.
    content = re.sub(rb"\.\d+", b".", content) if b"987654" in content else content
    assert not [canary for canary in CANARIES if canary in content], what


@contextmanager
def clean_messages_and_files(caplog):
    with warnings.catch_warnings(record=True) as caught, caplog.at_level(logging.INFO):
        warnings.simplefilter("always")
        yield caught
    assert_clean("warnings", str([str(warning.message) for warning in caught]).encode())
    assert_clean("log", caplog.text.encode())
    for file in filter(Path.is_file, Path().rglob("*")):
        assert_clean(file, file.read_bytes())
        assert not file.name.startswith("python-types")


def test_no_canary_leaves_a_private_run(train_privately, caplog):
    with clean_messages_and_files(caplog) as caught:
        run = train_privately(patients(), NODES)
        drawn = run.sample(50, out="drawn.csv")
        results = [run, copy.copy(run), copy.deepcopy(run), run.summary, run.describe(), drawn]
        results += [run.export("export"), run.query("diagnosis"), run.graph, run.report()]
        results += [run.counterfactual({"smokes": True}, count=5)]
        if "pictures" in run.describe():
            loaded = causalgan.load(run, patients(), pixels())
            results += [loaded, loaded.sample(4, images=True), loaded.figures(of="smokes")]
        for result in results:
            assert_clean(type(result), pickle.dumps(result) + repr(result).encode())
    assert any(f"row iloc[{ROWS - 1}]" in str(warning.message) for warning in caught)
    assert drawn.privacy["private"]
    # The declarations alone decide the types, the categories and their order.
    assert [str(dtype) for dtype in drawn.labels.dtypes] == ["int64", "category", "float64"]
    assert list(drawn.labels["diagnosis"].cat.categories) == ["flu", "cold"]


def test_a_frame_cannot_declare_a_private_runs_levels(train_privately, caplog):
    frame = patients("kuru")
    frame.loc["patient-0", "diagnosis"] = "NA"
    with clean_messages_and_files(caplog):
        with pytest.raises(causalgan.InputError) as refusal:
            train_privately(frame, NODES[::2])
        assert_clean("error", str(refusal.value).encode())


def test_an_ordinary_run_keeps_its_types_but_its_copies_hold_no_rows():
    frame = patients("NA")
    with pytest.warns(causalgan.CausalGanWarning) as caught:
        # An argument that is None switches nothing on.
        run = causalgan.train(EDGES, frame, steps=5, replicates=0, minutes=9, dp_epsilon=None)
    assert len({str(warning.message) for warning in caught}) == len(caught)
    assert "NA" in run.describe().nodes[1]["levels"]
    dtypes = frame.dtypes.drop("ticket")
    pd.testing.assert_series_equal(run.sample(5).labels.dtypes, dtypes)
    assert not [canary for canary in CANARIES[1:] if canary in pickle.dumps(run)]
    for twin in (pickle.loads(pickle.dumps(run)), copy.copy(run), copy.deepcopy(run)):
        assert twin.summary == run.summary
        with pytest.raises(causalgan.InputError, match="a pickle or a copy lacks"):
            twin.eval()
    pd.testing.assert_frame_equal(twin.sample(5).labels, run.sample(5).labels)
    assert causalgan.load(twin, frame).eval().details == run.eval().details
    assert run.resume(steps=6).summary.step == 6
