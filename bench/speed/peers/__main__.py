"""A peer's side of scripts/bench. workers.py describes what it reads and prints."""

import argparse
import importlib
import json
import sys
import time

MODULES = {
    "paper": "controller",
    "gan": "gans",
    "began": "gans",
    "modulated": "modulated",
    "editor": "editor",
    "judges": "private",
    "sgemm": "sgemm",
    "pack": "packing",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=MODULES)
    parser.add_argument("--mode", default="eager")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="fp32", choices=["fp32", "tf32"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--trace")
    parser.add_argument("--jpegs")
    flags = parser.parse_args()
    answers, sys.stdout = sys.stdout, sys.stderr  # libraries print, too

    # A peer has facts(), which checks it; reset(); and run(), which returns a number of units.
    peer = importlib.import_module(f".{MODULES[flags.task]}", __package__).make(flags)
    facts = peer.facts()
    peer.run()
    print(json.dumps(facts), file=answers, flush=True)
    for line in sys.stdin:
        peer.reset()
        start, units = time.perf_counter(), peer.run()
        while time.perf_counter() - start < float(line):
            units += peer.run()
        seconds = (time.perf_counter() - start) / units
        print(json.dumps({"seconds": seconds}), file=answers, flush=True)


main()
