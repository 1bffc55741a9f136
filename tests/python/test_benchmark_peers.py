"""The benchmark's peers must keep repeating the product's steps. Nothing here asserts a time."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from causalgan.program import program_path


@pytest.mark.parametrize(
    "contest", ["paper controller", "default model", "editor", "CausalGAN 32", "CausalBEGAN 32"]
)
def test_eager_pytorch_takes_the_same_steps(contest, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "bench"))
    command = [sys.executable, "-m", "speed", "--program", f"{program_path()}_bench", contest]
    quick = ["--rounds=1", "--seconds=0.001", "--without=compile", "--without=bf16"]
    answer = json.loads(subprocess.check_output([*command, *quick, "--json"]))
    assert answer["left_out"] == {}
    assert answer["results"][contest]["PyTorch eager"]["error"] < 0.02
