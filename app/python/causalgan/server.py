"""Runs commands in a `causalgan serve` process, over its standard input and output."""

import json
import logging
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import InputError, RunError, warn
from .program import program_path
from .progress import Bar

Event = dict[str, Any]
log = logging.getLogger("causalgan")


@dataclass
class Request:
    """A command with its flags, and how to present what the program says about it."""

    command: str
    settings: list[tuple[str, str]] = field(default_factory=list)
    config: str = ""
    progress: bool = True
    is_quiet: bool = False
    """Drops the command's log, warnings and progress."""
    reword: Callable[[str], str] = str
    """Rewrites a message, so that it names the user's objects and not temporary files."""
    on_event: Callable[[Event], None] = lambda event: None
    score: Callable[[Path], str] = str
    """Scores a folder of images for an audit."""


@dataclass
class Reply:
    output: str = ""
    warnings: list[str] = field(default_factory=list)
    status: int = 0

    def json(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(self.output)
        return document


class Process:
    """One process of the program. It ends when this object or this Python process does."""

    def __init__(self) -> None:
        with _no_fork:
            # In a session of its own, it gets an interrupt only when it is working for the caller.
            self.child = subprocess.Popen(
                [program_path(), "serve"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
            assert self.child.stdin is not None and self.child.stdout is not None
            self._requests, self._events = self.child.stdin, self.child.stdout
            self._leftovers: list[str] = []
            self.close = weakref.finalize(self, _end, self.child, self._leftovers)
            _inherited.add(self)
        self.scratch: str = self.read()["scratch"]
        self._leftovers.append(self.scratch)

    def is_alive(self) -> bool:
        return self.close.alive and self.child.poll() is None

    def write(self, request: dict[str, Any]) -> None:
        # If the process has died, the next read says how.
        with suppress(BrokenPipeError):
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()

    def read(self) -> Event:
        line = self._events.readline()
        if not line.endswith(b"\n"):
            status = self.child.wait()
            how = f"status {status}" if status >= 0 else signal.Signals(-status).name
            hint = ", which usually means that memory ran out" if status == -signal.SIGKILL else ""
            raise RunError(f"the causalgan program ended with {how}{hint}")
        event: Event = json.loads(line)
        return event

    def interrupt(self) -> None:
        """Ends the process, after it has saved any training. A second interrupt does not wait."""
        try:
            self.child.terminate()
            self.child.communicate()
        finally:
            self.close()

    def disown(self) -> None:
        """Lets go of the pipes in a forked copy, which would keep the process from ending."""
        self.close.detach()
        self.child.returncode = 0
        # Closing a pipe would wait for its lock, which a thread of the parent may have held.
        with open(os.devnull, "r+b") as null:
            for pipe in (self._requests, self._events):
                if not pipe.closed:
                    os.dup2(null.fileno(), pipe.fileno(), inheritable=False)


def _end(child: "subprocess.Popen[bytes]", leftovers: list[str]) -> None:
    child.kill()
    with suppress(BrokenPipeError), child:
        pass
    for folder in leftovers:
        shutil.rmtree(folder, ignore_errors=True)


def _disown_all() -> None:
    _no_fork.release()
    for copy in _inherited:
        copy.disown()


_inherited: "weakref.WeakSet[Process | Server]" = weakref.WeakSet()
_no_fork = threading.RLock()
"""Makes a fork wait while a process starts, because the copy could not yet find its pipes."""
os.register_at_fork(
    before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_disown_all
)


class Server:
    """Runs one command at a time, in a process that it starts whenever it has none."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._lock = threading.RLock()
        _inherited.add(self)

    def disown(self) -> None:
        """Replaces the lock in a forked copy, which lacks the thread that may have held it."""
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            if self._process is not None:
                self._process.close()

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Lends a folder that only this user can read. The program removes it if Python dies."""
        with self._lock:
            # A TemporaryDirectory would also be removed by the exit of a forked copy.
            folder, owner = tempfile.mkdtemp(dir=self._running().scratch), os.getpid()
            try:
                yield Path(folder)
            finally:
                if os.getpid() == owner:
                    shutil.rmtree(folder, ignore_errors=True)

    def run(self, request: Request) -> Reply:
        """Returns the command's output, or raises its error."""
        with self._lock:
            process = self._running()
            bar = Bar()
            try:
                reply, error = self._converse(process, request, bar)
            except BaseException:
                process.interrupt()
                raise
            finally:
                bar.close()
        if error is not None:
            raise (InputError if reply.status == 2 else RunError)(request.reword(error))
        return reply

    def _running(self) -> Process:
        if self._process is None or not self._process.is_alive():
            self._process = Process()
        return self._process

    @staticmethod
    def _converse(process: Process, request: Request, bar: Bar) -> tuple[Reply, str | None]:
        process.write(
            {
                "command": request.command,
                "settings": request.settings,
                "config": request.config,
                "directory": os.getcwd(),
            }
        )
        reply = Reply()
        while (event := process.read())["event"] != "end":
            request.on_event(event)
            match event["event"]:
                case "output":
                    reply.output += event["text"]
                case "score":
                    process.write({"text": request.score(Path(event["folder"]))})
                case _ if request.is_quiet:
                    pass
                case "log":
                    log.info("%s", request.reword(event["text"]))
                case "warning":
                    reply.warnings.append(request.reword(event["text"]))
                    warn(reply.warnings[-1])
                case "progress" if request.progress:
                    bar.show(event)
        reply.status = event["status"]
        return reply, event.get("error")


shared = Server()
"""Runs the commands that concern no run."""
