"""Drawn individuals and counterfactuals, which a notebook shows as grids of images."""

import base64
import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from PIL import Image

from .datasets import PathName, as_path
from .results import html_page, notes_of

Pixels = npt.NDArray[np.uint8]
"""Images as bytes: [rows, height, width] if grey, and [rows, height, width, 3] in colour."""

_ACROSS = 8


@dataclass(frozen=True)
class Samples:
    """What `Run.sample` returns."""

    labels: pd.DataFrame
    images: Pixels | None = field(repr=False)
    inputs: npt.NDArray[np.float32] | None = field(repr=False)
    """What the generator read for each row: noise, and then the features of the labels."""
    identifiable: bool
    warnings: list[str]
    privacy: dict[str, Any] | None

    def __len__(self) -> int:
        return len(self.labels)

    def _repr_html_(self) -> str:
        body = "" if self.images is None else _grid(self.images[:32])
        body += self.labels.to_html(max_rows=8)
        return html_page(f"{len(self)} samples", body, notes_of(self.warnings, self.privacy))


@dataclass(frozen=True)
class Counterfactuals:
    """What `Run.counterfactual` returns. Row i of every field is the same individual."""

    labels: pd.DataFrame
    """The labels after the action. Rows from a DataFrame keep its index and its other columns."""
    factual_labels: pd.DataFrame | None
    """The labels before it. They are None only for `rows` from a file, without images."""
    images: Pixels | None = field(repr=False)
    factual_images: Pixels | None = field(repr=False)
    """The images before the action. Without `full_size`, real ones are framed as in training."""
    action: str
    identifiable: bool
    warnings: list[str]
    privacy: dict[str, Any] | None

    def __len__(self) -> int:
        return len(self.labels)

    def _repr_html_(self) -> str:
        title = f"{len(self)} individuals under do {self.action}"
        if self.images is None or self.factual_images is None:
            body = self.labels.to_html(max_rows=8)
        else:
            pairs = (("before", self.factual_images), ("after", self.images))
            body = "".join(f"<div>{when}</div>{_grid(x[:_ACROSS])}" for when, x in pairs)
        return html_page(title, body, notes_of(self.warnings, self.privacy))


def choose_output(out: PathName | None, own: Path) -> tuple[Path, dict[str, Path]]:
    """Returns where to read a result, and the flags with which one request writes it and `out`.

    `own` is a temporary table or folder. It is not needed if the user's `out` has the same form.
    """
    if not out:
        return own, {"out": own}
    ending = "" if as_path(out).is_dir() else os.path.splitext(out)[1].lower()
    return (as_path(out), {}) if ending == own.suffix else (own, {"also": own})


def is_identifiable(output: Path) -> bool:
    """Looks for the program's mark, which lies in a folder or beside a file."""
    return not any(os.path.exists(f"{output}{joint}NOT-IDENTIFIABLE.txt") for joint in "/.")


def read_images(folder: Path, kind: str, count: int) -> Pixels:
    """Reads the images of one kind from a folder of counterfactuals."""
    images = [np.asarray(Image.open(folder / f"{i:06}-{kind}.png")) for i in range(count)]
    if len({image.shape for image in images}) == 1:
        return np.stack(images)
    # At their full size, images may differ in shape. They then form an array of arrays.
    return np.fromiter(images, object, count)


def _grid(images: Pixels) -> str:
    zoom = max(1, 96 // images[0].shape[1])
    tiles = [Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1)) for pixels in images]
    width, height = tiles[0].width + 2, tiles[0].height + 2
    across = min(len(tiles), _ACROSS)
    sheet = Image.new("RGBA", (across * width, -(-len(tiles) // across) * height))
    for place, tile in enumerate(tiles):
        sheet.paste(tile, (place % across * width, place // across * height))
    sheet.save(png := io.BytesIO(), "PNG")
    source = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return f'<div><img alt="{len(tiles)} images" src="{source}"></div>'
