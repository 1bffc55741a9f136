"""Spells actions and evidence as the program's flags do."""

from collections.abc import Iterable, Mapping
from typing import Any

from .columns import Columns, spell

Conditions = Mapping[Any, Any] | str | int | Iterable[str | int] | None
"""A dictionary from nodes to values, or the command line's text, such as "age+=10".

In a dictionary, a value may also be
- a slice, for a range with both ends included;
- text that starts with a sign, as ">3", "!=a", "+=10", "*=1.1" or "~uniform" do;
- in an action, a dictionary from values to the probabilities with which they are drawn.
"""

_SIGNS = ("<", ">", "!=", "+=", "-=", "*=", "/=", "~")


def spell_conditions(columns: Columns, conditions: Conditions) -> list[str]:
    if conditions is None:
        return []
    if not isinstance(conditions, Mapping):
        items: Any = conditions if isinstance(conditions, list | tuple | set) else [conditions]
        return [columns.node_named(item) for item in items]
    texts = []
    for key, value in conditions.items():
        name = columns.node_named(key)
        levels = columns.nodes.get(name, {}).get("levels", [])
        if isinstance(value, slice):
            if value.step is not None:
                raise TypeError(
                    f"{key!r} takes a slice with two ends and no step, but got {value!r}"
                )
            ends = ((">=", value.start), ("<=", value.stop))
            texts += [f"{name}{sign}{end}" for sign, end in ends if end is not None]
        elif isinstance(value, Mapping):
            texts.append(f"{name}~" + ",".join(f"{spell(x)}:{p}" for x, p in value.items()))
        elif isinstance(value, list | tuple | set):
            raise TypeError(f"{key!r} takes one value, or a slice for a range, but got {value!r}")
        elif isinstance(value, str) and value.startswith(_SIGNS) and value not in levels:
            texts.append(name + value)
        else:
            texts.append(f"{name}={spell(value)}")
    return texts
