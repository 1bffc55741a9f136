"""Finds the `causalgan` program."""

import os
import subprocess
import sys

from .errors import RunError


def program_path() -> str:
    """Returns $CAUSALGAN_PROGRAM, or else the wheel's program, or else the conda package's."""
    named = os.environ.get("CAUSALGAN_PROGRAM")
    places = [
        os.path.join(os.path.dirname(__file__), "engine", "launcher"),
        os.path.join(sys.prefix, "bin", "causalgan"),
    ]
    # Beside a wheel, bin/causalgan is this package's own command, which must not start itself.
    if not os.path.isdir(os.path.join(sys.prefix, "include", "causalgan")):
        places.pop()
    for place in [named] if named else places:
        if os.path.isfile(place) and os.access(place, os.X_OK):
            return os.path.abspath(place)
    raise RunError(
        f"the causalgan program is not at {named or places[0]}. Install the package again, or set "
        "CAUSALGAN_PROGRAM to a program that you have built."
    )


def program_output(*words: str) -> str:
    """Returns what the program prints about itself."""
    done = subprocess.run([program_path(), *words], stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise RunError(f"{program_path()} did not start; its message is above")
    return done.stdout.decode()
