"""Turns keyword arguments into flags. Their names, types and help come from the program."""

import difflib
import functools
import inspect
import json
import keyword
import numbers
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np

from .program import program_output
from .server import Request

Function = TypeVar("Function", bound=Callable[..., Any])

# These are the values that each kind of flag takes. None leaves a flag to its default.
Switch = bool | np.bool_ | None
Number = int | float | np.integer[Any] | np.floating[Any] | None
Text = str | os.PathLike[str] | Sequence[str | Number] | Number
Repeated = Iterable[object] | os.PathLike[str] | Number

# The package sets these flags itself.
_RESERVED = {"run", "json", "also", "array", "inputs", "target", "outcome", "folder"}
_PACKAGE_OPTIONS = {
    "config": {"kind": "text", "help": "Read more options from this TOML file."},
    "progress": {"kind": "switch", "help": "Show a progress bar for long work (default: on)."},
}


@functools.cache
def _declarations() -> dict[str, dict[str, dict[str, Any]]]:
    commands: dict[str, dict[str, dict[str, Any]]] = json.loads(
        program_output("reference", "--json")
    )
    return commands


@functools.cache
def _options_of(command: str) -> dict[str, dict[str, Any]]:
    flags = _declarations()[command]
    own = {flag.replace("-", "_"): flags[flag] for flag in flags if flag not in _RESERVED}
    return own | _PACKAGE_OPTIONS


def _annotation(option: dict[str, Any]) -> object:
    if option["kind"] == "choice":
        return Literal.__getitem__(tuple(option["choices"]))
    kinds = {"switch": bool, "whole": int, "real": float, "text": str, "list": str | Sequence[str]}
    return kinds[option["kind"]]


def takes_flags_of(command: str, but: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Spells out a function's `**options` in its signature and its help.

    scripts/stubs copies these signatures into the .pyi files, for editors and type checkers.
    """

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        lines = [inspect.getdoc(function) or "", "", "Other Parameters", "-" * 16]
        for name, option in _options_of(command).items():
            if name in (*signature.parameters, *but) or keyword.iskeyword(name):
                continue
            kind = inspect.Parameter.KEYWORD_ONLY
            annotation = _annotation(option)
            parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
            text = re.sub(r"--([a-z][a-z0-9-]*)", lambda m: m[1].replace("-", "_"), option["help"])
            lines.append(f"{name} : {inspect.formatannotation(annotation)}")
            lines.append(textwrap.indent(textwrap.fill(text, 90), " " * 4))
        function.__doc__ = "\n".join(lines)
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        return function

    return describe


def _spell(name: str, kind: str, value: object) -> str:
    is_switch = isinstance(value, bool | np.bool_)
    if is_switch != (kind == "switch"):
        expected = "a value, and not" if is_switch else "True or False, but got"
        raise TypeError(f"{name} takes {expected} {value!r}")
    if is_switch:
        return "true" if value else "false"
    if isinstance(value, str | os.PathLike):
        return os.path.expanduser(os.fsdecode(value))
    if kind == "whole" and isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, numbers.Real):
        return str(value)
    if kind == "text" and isinstance(value, list | tuple):
        return ("x" if name == "image_size" else ",").join(map(str, value))
    raise TypeError(f"{name} cannot be {type(value).__name__}")


def _items(name: str, value: object) -> Iterable[object]:
    if isinstance(value, Mapping):
        joint = ":" if name in ("node", "map") else "="
        return [f"{key}{joint}{item}" for key, item in value.items()]
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def make_request(command: str, options: Mapping[str, object], **own: object) -> Request:
    """Makes a request for JSON from the user's `options` and the package's `own` flags.

    A value of None leaves the flag to its default.
    """
    known = _options_of(command)
    for name in options.keys() - known.keys():
        near = difflib.get_close_matches(name, known, n=1)
        hint = f". Did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"{command} has no option {name!r}{hint}")
    request = Request(command)
    for name, value in {"json": True, **options, **own}.items():
        flag = name.replace("_", "-")
        if value is None:
            continue
        if name == "progress":
            request.progress = bool(value)
        elif name == "config":
            request.config = _spell(name, "text", value)
        elif (kind := _declarations()[command][flag]["kind"]) == "list":
            request.settings += [(flag, _spell(name, kind, item)) for item in _items(name, value)]
        else:
            request.settings.append((flag, _spell(name, kind, value)))
    return request
