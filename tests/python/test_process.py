import inspect
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import EDGES, TINY, command, images_of, weather

import causalgan

TRAINS_FOR_EVER = """
import sys, causalgan
from conftest import *
labels = weather(60)
try:
    causalgan.train(EDGES, labels, images_of(labels), out="r", **TINY | {"steps": 10**7})
except KeyboardInterrupt:
    sys.exit(7)
"""


def wait_for(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


def start_training(tmp_path):
    (tmp_path / "tmp").mkdir()
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(tmp_path / "tmp")}
    child = subprocess.Popen(
        [sys.executable, "-c", TRAINS_FOR_EVER],
        env=os.environ | paths,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    shown = b""
    while b"image: " not in shown:
        assert (more := child.stderr.read1()), shown
        shown += more
    assert list(tmp_path.glob("tmp/*/*/*/labels.csv"))
    return child


def test_an_interrupt_saves_and_is_raised(tmp_path):
    with start_training(tmp_path) as child:
        child.send_signal(signal.SIGINT)
        child.communicate()
    assert child.returncode == 7
    status = causalgan.load("r").status()
    assert status.stage == "image" and status.step > 0 and not status.finished
    assert causalgan.load("r").sample(1).labels["rain"].dtype == bool
    assert not list((tmp_path / "tmp").iterdir())


def test_when_python_is_killed_the_program_saves_cleans_up_and_ends(tmp_path):
    with start_training(tmp_path) as child:
        child.kill()
        child.communicate()  # The program shares this pipe, so this waits for its end too.
    assert not list((tmp_path / "tmp").iterdir())
    labels = weather(60)
    run = causalgan.load("r")
    assert run.resume(labels, images_of(labels), steps=run.status().step + 1).summary.finished


def test_one_process_serves_a_run_and_has_no_socket(run):
    with causalgan.load(run) as own:
        child = own._server._process.child
        own.query("rain"), own.sample(2, images=True)
        assert own._server._process.child is child
        files = [os.readlink(entry) for entry in Path(f"/proc/{child.pid}/fd").iterdir()]
        assert not [name for name in files if name.startswith("socket:")]
    assert child.poll() is not None
    assert pickle.loads(pickle.dumps(own)).query("rain").value == own.query("rain").value


def test_a_dead_process_is_replaced(run):
    expected = run.query("rain").value
    run._server._process.child.kill()
    wait_for(lambda: not run._server._process.is_alive())
    assert run.query("rain").value == expected


def test_no_real_row_stays_on_disk(run, places):
    run.eval(count=10, classifier_steps=2)
    run.counterfactual({"rain": True}, held_out=True)
    assert not [path for path in places.glob("tmp/**/*") if path.is_file()]
    labels = weather()
    needles = [row.tobytes() for row in images_of(labels)[:5]]
    needles += [repr(x).encode() for x in labels["depth"].sort_values()[90:95]]
    for file in [*run.path.rglob("*"), *places.rglob("*")]:
        assert not file.is_file() or not any(needle in file.read_bytes() for needle in needles), (
            file
        )


def test_errors_and_warnings_are_the_programs(run):
    with pytest.raises(causalgan.InputError, match='no node "rainn".*"rain"'):
        run.query("rainn")
    for _ in range(2):
        with pytest.warns(causalgan.CausalGanWarning, match="extrapolate") as caught:
            assert run.sample(2, do={"depth": 100}).warnings
        assert caught[0].filename == __file__
    with pytest.raises(causalgan.InputError, match="nowhere"):
        causalgan.load("nowhere")
    with pytest.raises(causalgan.InputError, match="200 rows, but there are 3 images"):
        causalgan.train(EDGES, weather(), np.zeros((3, 16, 16)))
    with pytest.raises(causalgan.InputError, match="--steps: expected"):
        causalgan.train(steps=-1)


def test_keyword_arguments_are_the_declared_flags():
    declared = {flag.replace("-", "_") for flag in command("reference", "--json")["train"]}
    parameters = inspect.signature(causalgan.train).parameters
    assert parameters.keys() == declared - {"json"} | {"config", "progress"}
    assert (parameters["steps"].annotation, parameters["flip"].annotation) == (int, bool)
    assert "The seed of every random value" in causalgan.Run.sample.__doc__
    with pytest.raises(TypeError, match="Did you mean 'batch_size'"):
        causalgan.train(batchsize=3)
    with pytest.raises(TypeError, match="True or False"):
        causalgan.train(flip="no")
    Path("c.toml").write_text("seed = 5\nwidth = 3\n")
    plan = causalgan.train(config="c.toml", dry_run=True, image_size=(24, 16), **TINY).summary
    gan = plan.options["gan"]
    assert (plan.options["seed"], gan["width"], gan["image_height"]) == (5, 4, 16)


def test_the_package_loads_no_libtorch(run):
    script = f"""
import sys, causalgan
causalgan.load({str(run.path)!r}).sample(1, images=True)
sys.exit("torch" in sys.modules or "libtorch" in open("/proc/self/maps").read())
"""
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | paths, check=True)
