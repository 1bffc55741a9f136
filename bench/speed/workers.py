"""The processes that are timed.

A worker sets itself up, warms up, and prints a line of facts as JSON. For each line with a number
of seconds that it then reads, it works that long or longer, and prints the `seconds` of one unit.
"""

import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

# What the product asks of glibc in keep_freed_memory.
TUNED_MALLOC = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1),
    "MALLOC_TOP_PAD_": str(64 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


class WorkerFailed(Exception):
    pass


class NotInstalled(WorkerFailed):
    """The worker's program is missing, or a module that it imports."""


class Worker:
    def __init__(self, command, environment=None):
        self.errors = tempfile.TemporaryFile("w+")
        try:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.errors,
                text=True,
                env=os.environ | (environment or {}),
            )
        except OSError as error:
            raise NotInstalled(f"cannot run {command[0]}: {error.strerror}") from error
        self.rounds = []
        self.facts = self.answer()

    def answer(self):
        line = self.process.stdout.readline()
        if not line:
            status = self.process.wait()
            self.errors.seek(0)
            last = (self.errors.read().strip() or f"exit {status}").splitlines()[-1]
            raise (NotInstalled if last.startswith("ModuleNotFoundError") else WorkerFailed)(last)
        return json.loads(line)

    def begin(self, seconds):
        print(seconds, file=self.process.stdin, flush=True)

    def time(self, seconds):
        self.begin(seconds)
        self.rounds.append(self.answer())

    def summary(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        megabytes = {
            name: int(kb) * 1024 / 1e6 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)
        }
        seconds = [answer["seconds"] for answer in self.rounds]
        return self.facts | {
            "rounds": seconds,
            "seconds": statistics.median(seconds),
            "waiting": statistics.mean(answer.get("waiting", 0) for answer in self.rounds),
            "peak_mb": megabytes["VmHWM"],
            "own_mb": megabytes["RssAnon"],
        }

    def close(self):
        self.process.communicate()


class Pair(Worker):
    """Two of a worker at once, with no link between them: the most that two cores can give."""

    def __init__(self, command):
        super().__init__(command)
        self.other = Worker(command)
        # The kernel may wake both on one core, which would make them look slower than they are.
        cores = sorted(os.sched_getaffinity(0))
        for first, worker in enumerate((self, self.other)):
            os.sched_setaffinity(worker.process.pid, cores[first::2] or cores)

    def time(self, seconds):
        self.other.begin(seconds)
        super().time(seconds)
        rate = 1 / self.rounds[-1]["seconds"] + 1 / self.other.answer()["seconds"]
        self.rounds[-1]["seconds"] = 1 / rate

    def close(self):
        self.other.close()
        super().close()
