"""Writes a stub beside each module whose functions take the program's flags as `**options`.

A stub is its module without bodies and private names, and with each flag as a keyword argument.
Jedi would not read a TypedDict. Editors still take the docstrings from the module.
"""

import ast
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

PACKAGE = Path(__file__).parent / "causalgan"
HEADER = """\
# scripts/stubs writes this file from {module} and the program's flags, so do not edit it.
# fmt: off
# ruff: noqa
"""
IMPORTS = "from typing import Literal; from .options import Number, Repeated, Switch, Text\n"
# The keys are the types that help() shows, and the values name all that such a flag accepts.
TYPES = {
    bool: "Switch",
    int: "Number",
    float: "Number",
    str: "Text",
    str | Sequence[str]: "Repeated",
}


def spell_out_options(definition: ast.FunctionDef, function: object) -> None:
    assert callable(function)
    arguments = definition.args
    own = {argument.arg for argument in arguments.args + arguments.kwonlyargs}
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in own:
            choice = f"{parameter.annotation} | None".removeprefix("typing.")
            kind = ast.Name(TYPES.get(parameter.annotation, choice))
            arguments.kwonlyargs.append(ast.arg(name, kind))
            arguments.kw_defaults.append(ast.Constant(None))
    arguments.kwarg = None


def wrapped(line: str) -> list[str]:
    """Breaks a long signature between its parameters."""
    joined = re.sub(r"(?<!,) | (?!\w+: |\*)", "\0", line)
    lines = textwrap.wrap(
        joined, 96, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return [text.replace("\0", " ") for text in lines]


def stub_lines(body: list[ast.stmt], owner: object) -> Iterator[str]:
    """`owner` is the module or the class that `body` defines."""
    for node in body:
        if isinstance(node, ast.Expr) or re.match(
            "_[^_]", getattr(node, "name", ast.unparse(node))
        ):
            continue
        if not isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield from ast.unparse(node).splitlines()
            continue
        decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
        members, node.decorator_list, node.body = node.body, [], []
        yield from (f"@{text}" for text in decorators if not text.startswith("takes_flags_of"))
        if isinstance(node, ast.ClassDef):
            yield ast.unparse(node)
            yield from ("    " + line for line in stub_lines(members, getattr(owner, node.name)))
        else:
            if any(text.startswith("takes_flags_of") for text in decorators):
                spell_out_options(node, getattr(owner, node.name))
            yield from wrapped(ast.unparse(node) + " ...")


def stub_of(file: Path) -> str:
    body = ast.parse(IMPORTS + file.read_text()).body
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    module = importlib.import_module(f"causalgan.{file.stem}")
    rest = "\n".join(stub_lines([node for node in body if node not in imports], module))
    wanted = set(re.findall(r"\w+", rest))
    text = HEADER.format(module=file.name)
    for node in imports:
        node.names = [name for name in node.names if (name.asname or name.name) in wanted]
        wanted -= {name.asname or name.name for name in node.names}
        text += ast.unparse(node) + "\n" if node.names else ""
    return text + rest + "\n"


def stubs() -> dict[Path, str]:
    """Returns the text that each stub should have."""
    files = [file for file in PACKAGE.glob("*.py") if "@takes_flags_of" in file.read_text()]
    return {file.with_suffix(".pyi"): stub_of(file) for file in files}


if __name__ == "__main__":
    for stub, text in stubs().items():
        stub.write_text(text)
