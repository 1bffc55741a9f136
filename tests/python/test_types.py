import os
import re
import subprocess
import sys
from pathlib import Path

import jedi
import write_stubs

ROOT = Path(__file__).parents[2]

ACCEPTED = """
from pathlib import Path
import numpy as np, pandas as pd, torch
import causalgan
from causalgan.pytorch import to_pixels, to_tensor

labels, pixels = causalgan.demo(9, first=9, do="Male=1")
run = causalgan.train([("a", "b"), "c"], labels, torch.zeros(9, 8, 8), out=Path("r"), model="began")
causalgan.train("a -> b", "t.csv", ["a.png"], image_size=(24, 16), devices=["cuda:0", "cuda:1"])
causalgan.train(node={"dose": "continuous"}, missing="level", where=["a>1"], join=Path("t.csv"))
causalgan.train(steps=1e6, seed=np.int64(3), flip=np.True_, holdout=None, channels=1, init=run)
causalgan.pretrain(run.graph, labels, group_by="patient", config="c.toml", progress=False)
run = causalgan.load(run.path, labels, pixels).resume(steps=9, editor=True)
run.query({"age": slice(40, 60)}, do="dose*=1.1", before={"drug": True}, keep=["a"]).interval
run.sample(np.int64(8), do={"site": {"a": 0.2, "b": 0.8}}, against={"site": None}, out="grid.png")
run.counterfactual({"Male": 1}, data=labels, images=pixels, count=3).labels.index
run.eval(labels_only=True).details, run.export("copy").report(out="r.html"), run.figures(of="a")
causalgan.graph.check(causalgan.graph.show("g.dot", out="g.svg"), labels, strict=True).passed
causalgan.graph.identify("x -> y", "y", do="x", image_node="y").formula
causalgan.privacy(sample_rate=0.01, noise=1, steps=100, delta=1e-5).epsilon
causalgan.doctor(seconds=0), causalgan.__version__.split(".")
"""

REJECTED = {
    "causalgan.train(batchsize=3)": "call-arg",
    "causalgan.train(steps='many')": "arg-type",
    "causalgan.train(flip='no')": "arg-type",
    "causalgan.train(model='diffusion')": "arg-type",
    "causalgan.pretrain(image_size=32)": "call-arg",
    "run.resume(out='elsewhere')": "call-arg",
    "run.sample(sead=1)": "call-arg",
    "run.dataset(9, seed='x')": "arg-type",
    "causalgan.graph.check('g', labels, levle=0.1)": "call-arg",
}


def test_the_stubs_are_current():
    committed = {file: file.read_text() for file in write_stubs.PACKAGE.glob("*.pyi")}
    assert committed == write_stubs.stubs(), "The stubs are stale. scripts/stubs rewrites them."


def test_mypy_accepts_the_documented_calls_and_rejects_wrong_ones():
    pages = "".join((ROOT / page).read_text() for page in ("README.md", "docs/python.md"))
    accepted = ACCEPTED + "".join(re.findall(r"```python\n(.*?)```", pages, re.S))
    Path("calls.py").write_text(accepted + "\n".join(REJECTED))
    words = [sys.executable, "-m", "mypy", "calls.py"]
    environment = os.environ | {"MYPYPATH": str(ROOT / "app/python")}
    report = subprocess.run(words, env=environment, capture_output=True, text=True).stdout
    first = accepted.count("\n") + 1
    expected = [(f"calls.py:{first + i}", code) for i, code in enumerate(REJECTED.values())]
    assert re.findall(r"^(\S+): error: .*\[(\S+)\]$", report, re.M) == expected, report


def test_jedi_completes_a_flag_and_finds_the_docstring():
    project = jedi.Project(".", added_sys_path=[ROOT / "app/python"])
    script = jedi.Script("import causalgan\ncausalgan.load('r').sample(allow_un", project=project)
    assert [found.name for found in script.complete()] == ["allow_unidentified="]
    assert (
        "Draws `count` individuals"
        in script.help(2, len("causalgan.load('r').sample"))[0].docstring()
    )
