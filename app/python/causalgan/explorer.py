"""Keeps a `causalgan explore` process running."""

import html
import os
import subprocess
import weakref
from pathlib import Path

from .errors import InputError
from .program import program_path


class Explorer:
    """A page in the browser, which answers until `close`, or until this Python process ends."""

    address: str
    """The page's address, with the token that it demands."""

    def __init__(self, folder: Path, port: int, browser: bool) -> None:
        flags = [f"--port={port}", "--browser" if browser else "--no-browser"]
        # In a session of its own, it outlasts the interrupt of a notebook's cell.
        child = subprocess.Popen(
            [program_path(), "explore", folder, *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        assert child.stdout is not None
        self.address = child.stdout.readline().strip()
        if not self.address:
            raise InputError(child.communicate()[1].removeprefix("error: ").strip())
        # The process is tied to an object that lasts, so that the page outlives this one.
        self.close = weakref.finalize(Explorer, _stop, child, os.getpid())

    def __repr__(self) -> str:
        return self.address

    def _repr_html_(self) -> str:
        return f'<a href="{html.escape(self.address)}" target="_blank">Open the explorer</a>'


def _stop(child: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:  # A forked copy leaves it running.
        child.kill()
        child.communicate()
