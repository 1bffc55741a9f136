"""The `causalgan` command that pip installs. It replaces itself with the program."""

import os
import sys

from .errors import Error
from .program import program_path


def main() -> None:
    try:
        program = program_path()
    except Error as error:
        sys.exit(f"error: {error}")
    os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
