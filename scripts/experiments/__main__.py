"""Repeats the paper's experiments on labels, and prints our figures beside the authors'."""

import argparse
import sys
from pathlib import Path

from . import labels, synthetic
from .program import ProgramError


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'expected a whole number from 1 up, not "{text}"')
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/reproduce",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add = parser.add_argument
    add(
        "experiment", nargs="?", choices=["all", "labels", "synthetic"], default="all", help="which"
    )
    add("--data", type=Path, default="data/celeba", help="CelebA's folder or its attribute file")
    add("--seeds", type=positive, default=5, help="runs of each graph on CelebA's labels")
    add("--steps", type=positive, default=18_000, help="of each such run")
    add("--draws", type=positive, default=3, help="sets of random cubics for each graph")
    add("--rows", type=positive, default=50_000, help="of synthetic data, and of samples")
    add("--out", type=Path, default="runs/reproduce", help="where the curves and tables go")
    arguments = parser.parse_args()
    if arguments.experiment != "synthetic" and not arguments.data.exists():
        parser.error(
            f"{arguments.data} does not exist. To get it: scripts/causalgan data download celeba\n"
            "Or name list_attr_celeba.txt with --data, or run: scripts/reproduce synthetic"
        )
    return arguments


def main() -> None:
    arguments = parse_arguments()
    out = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    if arguments.experiment != "synthetic":
        print(f"training {len(labels.AUTHORS) * arguments.seeds} controllers", file=sys.stderr)
        print(labels.reproduce(arguments.data, arguments.seeds, arguments.steps, out), end="\n\n")
    if arguments.experiment != "labels":
        print(
            f"training {len(synthetic.GRAPHS) ** 2 * arguments.draws} controllers", file=sys.stderr
        )
        print(synthetic.reproduce(arguments.draws, arguments.rows, out), end="\n\n")
    print(f"Every figure is in {out}")


try:
    main()
except (ProgramError, OSError) as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    sys.exit(130)
