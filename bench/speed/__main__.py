"""Times the product and its peers in turn, and prints medians, spread and ratios."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from .contests import PAIR, RANKS, contests
from .report import add_ratios, table
from .workers import TUNED_MALLOC, NotInstalled, Pair, Worker, WorkerFailed

PEERS = "torch safetensors opacus numpy pillow"


def positive(kind):
    def number(text):
        if not 0 < kind(text) < 1e6:
            raise argparse.ArgumentTypeError(f"expected a positive number, not {text}")
        return kind(text)

    return number


def parse_flags():
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    add = parser.add_argument
    add("only", nargs="*", metavar="WORD", help="only the contests with such a word in their name")
    add("--json", action="store_true", help="print every figure, as JSON")
    add("--device", default="cpu", help="cpu, or a GPU such as cuda:0")
    add("--python", default=sys.executable, help=f"one that has the peers: {PEERS}")
    add("--no-peers", action="store_true")
    add("--without", action="append", default=[], metavar="WORD", help="leave such entries out")
    add("--jpegs", metavar="FOLDER", help="a few thousand of CelebA's images with their table")
    add("--rounds", type=positive(int), default=15)
    add("--seconds", type=positive(float), default=0.5, help="of an entry in a round, at least")
    add("--program", required=True, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    flags.cores = len(os.sched_getaffinity(0))
    known = list(contests(flags.device, flags.cores, flags.jpegs))
    for word in flags.only:
        if not any(word.lower() in contest.name.lower() for contest in known):
            names = ", ".join(contest.name for contest in known)
            hint = "" if flags.jpegs else ", and with --jpegs, packing"
            parser.error(f'no contest has "{word}" in its name. They are: {names}{hint}')
    words = [word.lower() for word in flags.only or [""]]
    flags.contests = [c for c in known if any(word in c.name.lower() for word in words)]
    for contest in flags.contests:
        for entries in (contest.ours, contest.peers):
            for name in [name for name in entries if any(word in name for word in flags.without)]:
                del entries[name]
    return flags


def if_installed(command, environment=None):
    try:
        return Worker(command, environment)
    except NotInstalled as error:
        return str(error)


def start_workers(contest, flags, scratch):
    """Yields each entry's name, and its worker or why it has none."""
    shared = [flags.program, contest.task, *contest.shared]
    trace = ["--trace", scratch if contest.task == "pack" else f"{scratch}/trace"]
    for name, own in contest.ours.items():
        command = shared + own + (trace if contest.task == "pack" else [])
        if name == RANKS:
            yield name, if_installed(["mpiexec", "-n", "2", *command])
        else:
            yield name, (Pair if name == PAIR else Worker)(command)
    if flags.no_peers or not contest.peers:
        return
    if contest.task not in ("pack", "sgemm"):
        subprocess.run(shared + contest.ours["causalgan"] + trace, check=True, stdout=sys.stderr)
    environment = TUNED_MALLOC | {"PYTHONPATH": str(Path(__file__).parent)}
    for name, own in contest.peers.items():
        command = [flags.python, "-B", "-m", "peers", contest.task, "--device", flags.device]
        yield name, if_installed(command + trace + own, environment)


def run_contest(contest, flags, absent):
    workers = {}
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        for name, worker in start_workers(contest, flags, scratch):
            if isinstance(worker, str):
                absent[f"{contest.name}, {name}"] = worker
                continue
            stack.callback(worker.close)
            workers[name] = worker
        for _ in range(flags.rounds):
            for worker in workers.values():
                time.sleep(min(flags.seconds, 0.25))  # the last one's threads spin for a while
                worker.time(flags.seconds)
        entries = {name: worker.summary() for name, worker in workers.items()}
    for name in {RANKS, PAIR} & entries.keys():
        del entries[name]["peak_mb"], entries[name]["own_mb"]  # they are one process's
    return entries


def main():
    flags = parse_flags()
    results, absent = {}, {}
    for contest in flags.contests:
        print(f"timing {contest.name}", file=sys.stderr)
        try:
            results[contest.name] = run_contest(contest, flags, absent)
        except WorkerFailed as error:
            sys.exit(f"error: {contest.name}: {error}")
    add_ratios(results)

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    host = {"cpu": cpu[1] if cpu else "unknown", "cores": flags.cores, "device": flags.device}
    if flags.json:
        print(json.dumps({"host": host, "results": results, "left_out": absent}, indent=2))
    else:
        entries = [entry for contest in results.values() for entry in contest.values()]
        facts = sorted({e[key] for e in entries for key in ("hardware", "version") if key in e})
        print(
            ", ".join([f"{flags.cores} cores of {host['cpu']}", *facts]) + f"\n\n{table(results)}"
        )
    if not flags.jpegs and not flags.only:
        print("left out: packing, which needs --jpegs", file=sys.stderr)
    for name, reason in absent.items():
        print(f"left out: {name}: {reason}", file=sys.stderr)
    if any("No module named" in reason for reason in absent.values()):
        print(f"For the peers, name with --python one that has: {PEERS}", file=sys.stderr)
    wrong = [
        f"{contest}, {name}"
        for contest, entries in results.items()
        for name, entry in entries.items()
        if not entry.get("error", 0) <= entry.get("tolerance", 0)
    ]
    if wrong:
        sys.exit(f"error: these do not compute what the product does: {'; '.join(wrong)}")


main()
