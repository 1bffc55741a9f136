import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
USERS_ENVIRONMENT = dict(os.environ)

TRAINS = """
import causalgan
assert "venv" in causalgan.__file__
run = causalgan.train(controller_steps=10, steps=1, width=2, image_size=16, replicates=0)
print(run.sample(2, images=True).images.shape)
"""


def test_a_wheel_gives_the_package_and_the_command(tmp_path):
    environment = {k: v for k, v in USERS_ENVIRONMENT.items() if k != "CAUSALGAN_PROGRAM"}

    def call(*words):
        return subprocess.check_output(words, env=environment, text=True)

    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--quiet"]
    call(sys.executable, "-m", "pip", "wheel", *offline, ROOT)
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    call("venv/bin/python", "-m", "pip", "install", *offline, *tmp_path.glob("*.whl"))
    assert call("venv/bin/python", "-c", TRAINS) == "(2, 16, 16, 3)\n"
    assert call("venv/bin/causalgan", "query", "runs/001", "Male=1").startswith("P(Male=1) = 0.")
    (engine,) = tmp_path.glob("venv/lib/python3.1*/site-packages/causalgan/engine")
    assert (engine.parent / "run.pyi").exists() and (engine.parent / "py.typed").exists()
    assert "libtorch=" in (engine / "packages").read_text()
    shards = ROOT / "tests/data/shards"
    assert "16 good images" in call("venv/bin/causalgan", "data", "verify", shards)
    assert "not found" in call("ldd", engine / "causalgan")
