"""Carries the types of a DataFrame's columns through the program, which knows only text."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

Node = dict[str, Any]
"""A node as `causalgan describe` gives it."""

MISSING = "missing"
"""The level that `missing="level"` adds."""

TYPES_FILE = "python-types.json"


def spell(value: object) -> str:
    """Returns a value as the program reads it."""
    if value is None or value is pd.NA or value is pd.NaT or value != value:
        return MISSING
    return str(value).strip()


def number_in(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def level_of(node: Node, text: str) -> str | None:
    """Returns the level of a discrete node that the program takes a text for, if any."""
    levels: list[str] = node["levels"]
    if text in levels:
        return text
    number = number_in(text)
    if levels in (["0", "1"], ["0", "1", MISSING]):
        if text.lower() in ("true", "yes"):
            return "1"
        if text.lower() in ("false", "no") or number == -1:
            return "0"
    if number is None:
        return next((x for x in levels if x.casefold() == text.casefold()), None)
    return next((x for x in levels if number_in(x) == number), None)


def _to_json(value: Any) -> Any:
    if isinstance(value, pd.Interval):
        return {"interval": [_to_json(value.left), _to_json(value.right), value.closed]}
    if isinstance(value, pd.Timestamp):
        return {"time": value.isoformat()}
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str) else str(value)


def _from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "time" in value:
        return pd.Timestamp(value["time"])
    left, right, closed = value["interval"]
    return pd.Interval(_from_json(left), _from_json(right), closed)


@dataclass
class ColumnType:
    """How one node's values looked in the user's DataFrame. Every field is plain JSON."""

    name: Any
    dtype: str
    values: dict[str, Any] = field(default_factory=dict)
    """The value that stands for each level of a discrete node."""
    categories: list[Any] | None = None
    ordered: bool = False

    @staticmethod
    def of(node: Node, column: "pd.Series[Any]") -> "ColumnType":
        own = ColumnType(_to_json(column.name), str(column.dtype))
        seen: Iterable[object] = column.dropna().unique()
        if isinstance(column.dtype, pd.CategoricalDtype):
            seen = column.dtype.categories
            own.categories = [_to_json(value) for value in seen]
            own.ordered = bool(column.dtype.ordered)
            own.dtype = str(column.dtype.categories.dtype)
        for value in seen if "levels" in node else ():
            if (level := level_of(node, spell(value))) is not None:
                if spell(value) == level or level not in own.values:
                    own.values[level] = _to_json(value)
        return own

    @staticmethod
    def plain(node: Node) -> "ColumnType":
        """The type that the node alone implies: numbers, or else categories."""
        if "levels" not in node:
            return ColumnType(node["name"], "float64")
        levels = [level for level in node["levels"] if level != MISSING]
        for kind, dtype in ((int, "int64"), (float, "float64")):
            try:
                values = {level: kind(level) for level in levels}
            except ValueError:
                continue
            # A code such as "007" is not the number 7.
            if all(str(x) in (level, f"{level}.0") for level, x in values.items()):
                return ColumnType(node["name"], dtype, values)
        values = {level: level for level in node["levels"]}
        return ColumnType(node["name"], str(pd.Index(levels).dtype), values, node["levels"])

    def restore(self, node: Node, texts: "pd.Series[Any]") -> "pd.Series[Any]":
        """Converts a column of the program's CSV."""
        if node.get("is_date"):
            # The program writes times in UTC if the data had a zone.
            dates = pd.to_datetime(texts)
            dtype = pd.api.types.pandas_dtype(self.dtype)
            if isinstance(dtype, pd.DatetimeTZDtype):
                return dates.dt.tz_localize("UTC").astype(dtype)
            return dates.astype(dtype) if pd.api.types.is_datetime64_dtype(dtype) else dates
        if "levels" not in node:
            return self._as_own_type(texts.astype("float64"))
        codes, found = pd.factorize(texts)
        values = [self._value_of(node, text) for text in found]
        if self.categories is not None:
            categories = pd.Index([_from_json(x) for x in self.categories], dtype=self.dtype)
            # A shift can lead to a value that the data lacks.
            if new := [x for x in values if x is not None and x not in categories]:
                categories = categories.append(pd.Index(new))
            distinct = pd.Series(pd.Categorical(values, categories, self.ordered))
        else:
            distinct = self._as_own_type(pd.Series(values, dtype=object))
        return distinct.iloc[codes].reset_index(drop=True)

    def _value_of(self, node: Node, text: str) -> Any:
        # The program puts an apostrophe before text that a spreadsheet would take for a formula.
        text = text if text in node["levels"] else text.removeprefix("'")
        if text in self.values:
            return _from_json(self.values[text])
        if text == MISSING:
            return None
        number = number_in(text)
        is_text = any(isinstance(value, str) for value in self.values.values())
        return text if number is None or is_text else number

    def _as_own_type(self, values: "pd.Series[Any]") -> "pd.Series[Any]":
        """Gives the column its own type, or a wider one if that would change a value."""
        dtype = pd.api.types.pandas_dtype(self.dtype)
        if pd.api.types.is_bool_dtype(dtype) and values.isna().any():
            return values.astype("boolean")
        if pd.api.types.is_integer_dtype(dtype):
            known = values.dropna().astype("float64")
            limits = np.iinfo(getattr(dtype, "numpy_dtype", None) or self.dtype)
            if (known % 1 != 0).any():
                return values.astype("float64")
            if len(known) < len(values) and isinstance(dtype, np.dtype):
                return values.astype("Int64")
            if not known.between(limits.min, limits.max).all():
                return values.astype("int64")
        return values.astype(dtype)


class Columns:
    """A run's nodes, each with the type of its column."""

    def __init__(self, nodes: list[Node], types: Mapping[str, ColumnType]) -> None:
        self.nodes = {node["name"]: node for node in nodes}
        self.types = dict(types)
        for name in self.nodes:
            self.types.setdefault(name, ColumnType.plain(self.nodes[name]))

    @staticmethod
    def of(nodes: list[Node], frame: pd.DataFrame) -> "Columns":
        by_name = {node["name"]: node for node in nodes}
        found = match_columns(by_name, frame)
        return Columns(nodes, {n: ColumnType.of(by_name[n], frame[found[n]]) for n in found})

    @staticmethod
    def load(nodes: list[Node], folder: Path) -> "Columns":
        file = folder / TYPES_FILE
        saved = json.loads(file.read_text()) if file.exists() else {}
        return Columns(nodes, {name: ColumnType(**fields) for name, fields in saved.items()})

    def save(self, folder: Path) -> None:
        partial = folder / f"{TYPES_FILE}.partial"
        partial.write_text(json.dumps({name: asdict(own) for name, own in self.types.items()}))
        partial.replace(folder / TYPES_FILE)

    def node_named(self, name: Hashable) -> str:
        """Returns the node that a user's name for a column stands for, or else that name."""
        return next((node for node, own in self.types.items() if own.name == name), str(name))

    def restore(self, texts: pd.DataFrame, first: int = 0) -> pd.DataFrame:
        """Converts the program's CSV, in which the nodes' columns start at place `first`."""
        texts = texts.reset_index(drop=True)
        restored = {
            name: self.types[name].restore(node, texts.iloc[:, first + place])
            for place, (name, node) in enumerate(self.nodes.items())
        }
        return pd.DataFrame({own.name: restored[name] for name, own in self.types.items()})


def match_columns(nodes: Iterable[str], frame: pd.DataFrame) -> dict[str, Any]:
    """Finds each node's column, in the frame's order. As in the program, case need not match."""
    names = set(nodes)
    exact = {str(column).strip() for column in frame.columns}
    folded = {name.casefold(): name for name in names - exact}
    found = {}
    for column in frame.columns:
        text = str(column).strip()
        if (node := text if text in names else folded.get(text.casefold())) is not None:
            found[node] = column
    return found


def read_texts(path: Path) -> pd.DataFrame:
    """Reads a CSV file of the program's, and leaves every cell as text."""
    return pd.read_csv(path, dtype=object, na_filter=False, skip_blank_lines=False)
