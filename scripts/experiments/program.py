"""Runs causalgan."""

import os
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


class ProgramError(Exception):
    """Raised when causalgan fails, with the error message that it printed."""


def run(*arguments: object) -> str:
    """Returns the program's standard output."""
    command = [os.environ["CAUSALGAN_PROGRAM"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        message = done.stderr[max(done.stderr.rfind("error:"), 0) :]
        raise ProgramError(message.strip() or f"causalgan ended with status {done.returncode}")
    return done.stdout


def on_every_core(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        return list(pool.map(work, jobs))
    finally:
        pool.shutdown(cancel_futures=True)
