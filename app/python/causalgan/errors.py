"""The package's exceptions and its category of warnings."""

import inspect
import os
import warnings


class Error(Exception):
    """The base of every error that the program reports."""


class InputError(Error, ValueError):
    """The data, the graph or an option is wrong, or the data cannot decide the question."""


class RunError(Error, RuntimeError):
    """The input was fine but the work failed, for example because a disk is full."""


class CausalGanWarning(UserWarning):
    """A warning of the program. Many of these say that an answer should not be trusted."""


def warn(text: str) -> None:
    """Issues a warning that points at the user's line of code."""
    own = os.path.dirname(__file__) + os.sep
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(own):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, CausalGanWarning, stacklevel=level)
