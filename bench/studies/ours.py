"""Estimates a study's effect with causalgan."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import time

from .study import GROUP_COLUMN

DEFAULT_REPLICATES = 200
# The program takes a column of whole numbers with up to this many values for a categorical one.
MOST_INFERRED_LEVELS = 20


def settings(program, threads, replicates):
    """What a result depends on. A result with other settings, or of another build, is redone."""
    return {
        "program": str(program),
        "build": hashlib.sha256(program.read_bytes()).hexdigest()[:16],
        "threads": threads,
        "replicates": replicates,
    }


def commands(study, folder, settings):
    program, run = settings["program"], folder / "run"
    train = [program, "pretrain", "--graph", folder / "graph.dot", "--data", folder / "data.csv"]
    if study.has_groups:
        train += ["--group-by", GROUP_COLUMN]
    if study.outcome_kind == "count" and study.outcome_values <= MOST_INFERRED_LEVELS:
        # A categorical node has no mean to ask for.
        train += ["--node", "y:continuous"]
    for flag in ("threads", "replicates"):
        if settings[flag] is not None:
            train += [f"--{flag}", settings[flag]]
    train += ["--out", run]
    query = [program, "query", run, "y=1" if study.outcome_kind == "binary" else "y"]
    query += ["--do", f"t={study.treated}", "--against", f"t={study.control}", "--json"]
    return [list(map(str, command)) for command in (train, query)]


def children_cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def estimate(study, folder, settings):
    """The times cover both commands, from the start of each process to its end."""
    steps = commands(study, folder, settings)
    (folder / "commands.txt").write_text("".join(shlex.join(step) + "\n" for step in steps))
    shutil.rmtree(folder / "run", ignore_errors=True)
    start, cpu_start = time.monotonic(), children_cpu_seconds()
    with (folder / "output.txt").open("w") as log:
        for step in steps:
            done = subprocess.run(step, capture_output=True, text=True)
            log.write(done.stderr + done.stdout)
            if done.returncode != 0:
                last_line = done.stderr.strip().rpartition("\n")[2]
                raise RuntimeError(f"{step[1]} ended with status {done.returncode}: {last_line}")

    effect = json.loads(done.stdout)["effect"]
    difference, interval = effect["difference"], effect.get("interval")
    refits = DEFAULT_REPLICATES if settings["replicates"] is None else settings["replicates"]
    if interval is None:
        margin = 1.96 * effect["standard_error"]
        interval, refits = [difference - margin, difference + margin], 0
    return {
        "estimate": float(difference),
        "interval": [float(end) for end in interval],
        "refits": refits,
        "seconds": children_cpu_seconds() - cpu_start,
        "wall_seconds": time.monotonic() - start,
    }
