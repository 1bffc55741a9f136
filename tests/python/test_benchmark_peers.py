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
    quick = ["--rounds=1", "--seconds=0.001", "--without=compile"]
    answer = json.loads(subprocess.check_output([*command, *quick, "--json"]))
    assert answer["left_out"] == {}
    assert answer["results"][contest]["PyTorch eager"]["error"] < 0.02


@pytest.mark.parametrize(
    ("last_words", "status"),
    [("RuntimeError: broken", 1), ("ModuleNotFoundError: No module named 'torch'", 0)],
)
def test_only_a_peer_that_is_not_installed_is_left_out(last_words, status, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\necho "{last_words}" >&2\nexit 1\n')
    python.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "bench"))
    command = [sys.executable, "-m", "speed", "--program", f"{program_path()}_bench", "sgemm"]
    quick = ["--rounds=1", "--seconds=0.001", "--python", python]
    outcome = subprocess.run([*command, *quick], capture_output=True, text=True)
    assert outcome.returncode == status
    assert last_words in outcome.stderr
