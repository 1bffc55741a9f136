"""The benchmark's command line."""

import argparse
import importlib.util
import sys
from pathlib import Path

from . import __doc__ as description
from . import ours, peer
from .report import report
from .results import pending, read_results, run_side
from .study import prepare

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/causalgan"


def at_least(bound):
    def whole_number(text):
        if int(text) < bound:
            raise argparse.ArgumentTypeError(f"expected at least {bound}, but got {text}")
        return int(text)

    return whole_number


def parse_arguments():
    parser = argparse.ArgumentParser(
        "studies", description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--work", type=Path, required=True, help="Folder for the studies and the results")
    add("--side", choices=("ours", "peer", "both"), default="both", help="Who runs (default: both)")
    add("--count", type=at_least(1), default=120, help="Number of studies (default: 120)")
    add("--first-seed", type=at_least(0), default=0, help="The first study's seed (default: 0)")
    add("--jobs", type=at_least(1), default=1, help="Studies to run at once (default: 1)")
    add("--program", type=Path, default=PROGRAM, help="Our program (default: the one in build/bin)")
    add("--threads", type=at_least(1), help="Passed on to `causalgan pretrain`")
    add("--replicates", type=at_least(0), help="Passed on to `causalgan pretrain`")
    add("--peer-refits", type=at_least(1), default=2, help="DoWhy's refits to time (default: 2)")
    add("--verbose", action="store_true", help="Also print a line for each study")
    arguments = parser.parse_args()
    if arguments.side != "peer" and not arguments.program.is_file():
        parser.error(f"there is no program at {arguments.program}; build it, or give --program")
    return arguments


def main():
    arguments = parse_arguments()
    work = arguments.work.resolve()
    our_path, peer_path = work / "ours.jsonl", work / "peer.jsonl"
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    studies = [prepare(work, seed) for seed in seeds]

    if arguments.side != "peer":
        program = arguments.program.resolve()
        settings = ours.settings(program, arguments.threads, arguments.replicates)
        remaining = pending(our_path, studies, settings)
        run_side(our_path, ours.estimate, settings, remaining, arguments.jobs)
    if arguments.side != "ours":
        settings = peer.settings(arguments.peer_refits)
        remaining = pending(peer_path, studies, settings)
        if not remaining or importlib.util.find_spec("dowhy"):
            run_side(peer_path, peer.estimate, settings, remaining, arguments.jobs)
        elif arguments.side == "peer":
            sys.exit("--side peer needs the Python package dowhy, which is not installed")
        else:
            print("Skipping the peer: the Python package dowhy is not installed", file=sys.stderr)

    passed = report(studies, read_results(our_path), read_results(peer_path), arguments.verbose)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
