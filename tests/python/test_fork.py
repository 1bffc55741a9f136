"""Each scene runs in a Python of its own, so that a forked copy can end as any program does."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

START = """
import multiprocessing, os, subprocess, sys, threading, warnings, causalgan
run = causalgan.load(sys.argv[1])
expected = run.query("rain").value
parents = run._server._process
is_paused, may_go_on = threading.Event(), threading.Event()

def pause(*_):
    is_paused.set()
    may_go_on.wait()

def fork_and_ask():
    if (pid := os.fork()) == 0:
        assert run.query("rain").value == expected
        assert run._server._process.child.pid != parents.child.pid
        run.close()
        sys.exit()
    assert os.waitpid(pid, 0)[1] == 0
"""

SCENES = {
    "while another thread is in a call": """
warnings.simplefilter("ignore", DeprecationWarning)
warnings.showwarning, drawn = pause, []
thread = threading.Thread(target=lambda: drawn.append(run.sample(3, do={"depth": 100})))
thread.start()
is_paused.wait()
fork_and_ask()
may_go_on.set()
thread.join()
assert len(drawn[0]) == 3 and run._server._process is parents and parents.is_alive()
""",
    "while this thread has a scratch folder": """
with run._server.scratch() as scratch:
    fork_and_ask()
    assert scratch.is_dir()
assert not scratch.exists() and parents.is_alive()
""",
    "while another thread starts the process": """
run.close()
popen = subprocess.Popen
subprocess.Popen = lambda *words, **options: (popen(*words, **options), pause())[0]
os.register_at_fork(before=may_go_on.set)
thread = threading.Thread(target=run.status)
thread.start()
is_paused.wait()
reader, writer = os.pipe()
if os.fork() == 0:
    os.close(writer)
    os.read(reader, 1)
    os._exit(0)
thread.join()
# The program ends with its input, unless the copy holds that open.
run._server._process.child.communicate()
run.close()
""",
    "for a pool and a DataLoader": """
import torch

def ask(_):
    return run.query("rain").value

class Answers:
    __len__ = lambda self: 2
    __getitem__ = staticmethod(ask)

def hold_the_lock():
    with run._server.scratch():
        pause()

threading.Thread(target=hold_the_lock).start()
is_paused.wait()
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(ask, range(2)) == [expected] * 2
    loader = torch.utils.data.DataLoader(Answers(), num_workers=1, multiprocessing_context="fork")
    assert [batch.item() for batch in loader] == [expected] * 2
    may_go_on.set()
    assert parents.is_alive()
    run.close()
    assert not os.path.exists(parents.scratch)
""",
}


@pytest.mark.parametrize("scene", SCENES)
def test_a_fork(run, scene):
    words = [sys.executable, "-c", START + SCENES[scene], run.path]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(words, env=os.environ | paths, start_new_session=True) as python:
        try:
            # The limit only ends a deadlock.
            assert python.wait(timeout=120) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(python.pid, signal.SIGKILL)
