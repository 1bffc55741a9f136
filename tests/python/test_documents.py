import os
import re
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import causalgan

ROOT = Path(__file__).parents[2]
FEW_STEPS = {"controller_steps": 20, "steps": 2, "width": 4, "editor_steps": 2, "editor_width": 4}


@pytest.mark.parametrize(
    "name, parameters, shown",
    [
        ("effect", "training = {}", "effect on P(recovered=1)"),
        ("fairness", f"faces = 120; training = {FEW_STEPS}", "data:image/png"),
    ],
)
def test_the_notebooks_run(name, parameters, shown, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    notebook = nbformat.read(ROOT / f"docs/notebooks/{name}.ipynb", as_version=4)
    (cell,) = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    cell.source = parameters
    nbclient.NotebookClient(notebook).execute()
    assert shown in nbformat.writes(notebook)


def test_the_readmes_python_runs(monkeypatch):
    train, demo = causalgan.train, causalgan.demo
    monkeypatch.setattr(causalgan, "demo", lambda count, **options: demo(99, **options), False)
    monkeypatch.setattr(
        causalgan,
        "train",
        lambda *data, plan_minutes, **options: train(*data, **options, **FEW_STEPS),
        False,
    )
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    assert len(code.splitlines()) <= 10
    exec(code, names := {})
    assert len(names["drawn"].images) == 8
