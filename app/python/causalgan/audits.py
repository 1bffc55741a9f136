"""Lets the program call a classifier in Python, and reads what an audit has found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from .errors import InputError
from .results import html_page, notes_of
from .samples import Pixels

Classifier = Callable[[Pixels], Any]
"""Takes images of one size, and returns a score for each, or a row of several scores."""

_MOST_PIXELS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Audit:
    """What `Run.audit` returns."""

    effects: pd.DataFrame
    """A row for each action and score, with `direct`, `total`, the controls and the `verdict`."""
    subgroups: pd.DataFrame = field(repr=False)
    """The effects among the images that had one value of another label."""
    warnings: list[str]
    privacy: dict[str, Any] | None

    @staticmethod
    def from_json(found: dict[str, Any], warnings: list[str]) -> "Audit":
        effects = pd.DataFrame(found["effects"]).drop(columns="subgroups")
        figures = [name for name in effects.columns if f"{name}_interval" in effects]
        effects[figures] = effects[figures].astype(float)
        subgroups = pd.DataFrame(
            {"action": effect["action"], "score": effect["score"], **subgroup}
            for effect in found["effects"]
            for subgroup in effect["subgroups"]
        )
        return Audit(effects, subgroups, warnings, found.get("privacy"))

    def _repr_html_(self) -> str:
        shown = ["action", "score", "direct", "total", "placebo", "real_gap", "completeness"]
        table = self.effects[[*shown, "verdict", "reason"]].round(3).to_html(index=False)
        return html_page("The audit", table, notes_of(self.warnings, self.privacy))


def score_folder(classifier: Classifier | Mapping[str, Classifier], folder: Path) -> str:
    """Returns the scores of the folder's images as CSV."""
    tables = []
    for shape, group in groupby(sorted(sorted(folder.iterdir()), key=_shape_of), key=_shape_of):
        files = list(group)
        at_once = min(max(_MOST_PIXELS_AT_ONCE // (shape[0] * shape[1]), 1), 256)
        for first in range(0, len(files), at_once):
            batch = files[first : first + at_once]
            pixels = np.stack([np.asarray(Image.open(file)) for file in batch])
            if isinstance(classifier, Mapping):
                scores = {name: one(pixels.copy()) for name, one in classifier.items()}
            else:
                scores = classifier(pixels)
            table = _as_table(scores)
            if len(table) != len(batch):
                raise InputError(f"the classifier gave {len(table)} scores for {len(batch)} images")
            tables.append(table.set_axis([file.name for file in batch]))
    return pd.concat(tables).to_csv(index_label="file_name")


def _shape_of(file: Path) -> tuple[int, int, str]:
    with Image.open(file) as image:
        return *image.size, image.mode


def _as_table(scores: Any) -> pd.DataFrame:
    if isinstance(scores, Mapping | pd.DataFrame):
        parts = [_as_table(own).rename(columns=_prefixed(name)) for name, own in scores.items()]
        return pd.concat(parts, axis=1)
    # A tensor of PyTorch may lie on a GPU, or need a gradient.
    values = np.atleast_1d(scores.detach().cpu().float() if hasattr(scores, "detach") else scores)
    table = pd.DataFrame(values.reshape(len(values), -1))
    names = ["score"] if table.shape[1] == 1 else [f"score_{i}" for i in table]
    return table.set_axis(names, axis=1)


def _prefixed(name: object) -> Callable[[str], str]:
    return lambda column: f"{name}{column.removeprefix('score')}"
