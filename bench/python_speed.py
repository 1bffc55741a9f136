"""Times the Python package: an exact query, and sampling into an array against generating alone.

usage: python bench/python_speed.py RUN build/bin/causalgan_bench, for a run on the demo
"""

import json
import statistics
import subprocess
import sys
import time

import causalgan

PICTURES = 10_000


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(folder, bench):
    run = causalgan.load(folder)
    question = {"do": {"Smiling": 1}, "against": {"Smiling": 0}, "given": {"Male": 1}}
    assert run.query({"Narrow_Eyes": 1}, **question).exact
    for name, asked in (("a probability", {}), ("an effect, with evidence", question)):
        times = [seconds_of(lambda a=asked: run.query({"Narrow_Eyes": 1}, **a)) for _ in range(50)]
        print(f"{name}: {1000 * statistics.median(times):.1f} ms, at most {1000 * max(times):.1f}")

    run.sample(1, images=True)
    ratios = []
    for _ in range(5):
        done = subprocess.run([bench, "draw", "--run", folder], input=b"0\n", capture_output=True)
        alone = PICTURES * json.loads(done.stdout.splitlines()[-1])["seconds"]
        ratios.append(seconds_of(lambda: run.sample(PICTURES, images=True, progress=False)) / alone)
    print(f"sampling takes {statistics.median(ratios):.2f} x the {alone:.2f} s of generating")


main(*sys.argv[1:])
