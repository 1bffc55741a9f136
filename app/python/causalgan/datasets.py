"""Hands a DataFrame and its images to the program, through a private temporary folder."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from PIL import Image

from .columns import match_columns, number_in, spell
from .errors import InputError

PathName = str | os.PathLike[str]
Table = pd.DataFrame | PathName
Images = npt.ArrayLike | PathName | Sequence[PathName] | Sequence[Image.Image]

FOLDER_NAME = "python-data"
"""A run whose data was in a folder of this name was trained from memory."""

_MISSING_MARKS = {"NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "?"}
_MOST_WHOLE_LEVELS = 20


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_path(value: Any) -> Path:
    return Path(value).expanduser().absolute()


@dataclass
class Dataset:
    """Rows in memory, with their images if they have any."""

    frame: pd.DataFrame
    array: npt.NDArray[Any] | None = None
    folder: Path | None = None
    """Where the files lie that the frame names."""

    @staticmethod
    def of(labels: Any, images: Any) -> "Dataset":
        """Checks the user's objects. `labels` may be None if there are images."""
        array = folder = names = None
        if is_path(images) and as_path(images).suffix == ".npy":
            array = np.load(as_path(images), mmap_mode="r")
        elif is_path(images):
            if not (folder := as_path(images)).is_dir():
                raise InputError(f"images: {images} is neither a folder nor a .npy file")
        elif isinstance(images, Sequence | pd.Series) and all(map(is_path, images)):
            names = [str(as_path(name)) for name in images]
        elif images is not None:
            array = _as_array(images)
        count = len(names) if names is not None else len(array) if array is not None else None
        if is_path(labels):
            raise TypeError("images in memory need their labels as a DataFrame, and not a path")
        # The copy keeps later changes to the user's frame from reaching the run.
        frame = pd.DataFrame(labels, copy=True, index=range(count or 0) if labels is None else None)
        if count is not None and count != len(frame):
            raise InputError(f"the labels have {len(frame)} rows, but there are {count} images")
        if len(frame) == 0:
            raise InputError("the DataFrame has no rows")
        texts = pd.Index([str(name).strip() for name in frame.columns])
        if texts.has_duplicates:
            raise InputError(
                f"the DataFrame has two columns named {texts[texts.duplicated()][0]!r}"
            )
        if names is not None:
            frame["file_name"] = names
        if images is None and "file_name" in frame:
            folder = Path.cwd()
        return Dataset(frame, array, folder)

    def has_images(self) -> bool:
        return self.array is not None or self.folder is not None or "file_name" in self.frame

    def row_column(self) -> str:
        """A name that the frame does not use, for the column that numbers its rows."""
        name = "python_row"
        while name in self.frame:
            name += "_"
        return name

    def write(self, scratch: Path, numbered: bool = False) -> Path:
        """Writes the dataset into `scratch`, and returns the path of its table.

        Rows for training are never `numbered`. A private run holds rows out by their content, and
        a new row must not change that of the others.
        """
        folder = scratch / FOLDER_NAME
        folder.mkdir()
        cells = pd.DataFrame(
            {
                str(name): _as_text(column).where(column.notna(), "").to_numpy()
                for name, column in self.frame.items()
            },
            index=range(len(self.frame)),
        )
        if numbered:
            cells[self.row_column()] = cells.index
        # The program would skip a blank line, and then pair the later rows with wrong images.
        if (blank := (cells == "").all(axis=1)).any():
            cells.loc[blank, cells.columns[0]] = "<NA>"
        if cells.shape[1] == 1:
            cells[""] = ""  # A comma in each line keeps a space from counting as the separator.
        cells.to_csv(folder / "labels.csv", index=False, quoting=csv.QUOTE_ALL, encoding="utf-8")
        if self.array is not None:
            np.save(folder / "images.npy", self.array, allow_pickle=False)
        elif self.folder is not None:
            (folder / "images").symlink_to(self.folder)
        return folder / "labels.csv"

    def declarations(self, nodes: Sequence[str]) -> dict[str, str]:
        """Declares the nodes about which the frame says more than its text would."""
        declared = {}
        for node, name in match_columns(nodes, self.frame).items():
            column = self.frame[name]
            if pd.api.types.is_numeric_dtype(column):
                continue
            levels = sorted({spell(value) for value in column.dropna().unique()})
            numbers = [number_in(level) for level in levels]
            marks = [x for x in levels if x in _MISSING_MARKS or x.lower() == "nan"]
            is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
            if marks and is_categorical and not any("," in level for level in levels):
                declared[node] = "categorical:" + ",".join(levels)
            elif is_categorical and (
                len(levels) > _MOST_WHOLE_LEVELS or any(x and x % 1 for x in numbers)
            ):
                declared[node] = "categorical"
        return declared

    def reword(self, message: str) -> str:
        """Makes a message speak of the frame and its rows, and not of a file and its lines.

        A row is named by its position, because the index often holds people's ids.
        """
        folder = rf"/[^\s\"']*/{FOLDER_NAME}"
        if not re.search(folder, message):
            return message
        message = re.sub(folder + r"/images\.npy", "the array of images", message)
        message = re.sub(folder + r"/images\b", lambda _: str(self.folder), message)
        message = re.sub(folder + r"(/labels\.csv)?", "the DataFrame", message)

        def row(match: re.Match[str]) -> str:
            place = int(match[1]) - 2
            return f"row iloc[{place}]" if 0 <= place < len(self.frame) else match[0]

        return re.sub(r"\bline (\d+)", row, message)


def _as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    # pandas would drop the hours from a whole column of midnights, but not from a single one.
    is_time = np.asarray(column[:0]).dtype.kind in "mM"
    return (column.astype(object) if is_time else column).astype(str)


def _as_shown(image: Image.Image) -> Image.Image:
    """Returns a Pillow image whose numbers are its shades, with any transparency over white."""
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        return image
    shades = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.mode in ("La", "RGBa"):
        image = image.convert(image.mode.upper())
    if image.mode in ("LA", "PA", "RGBA") or "transparency" in image.info:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert(shades)


def _pillow_arrays(images: Sequence[Image.Image]) -> list[npt.NDArray[Any]]:
    shown = [_as_shown(image) for image in images]
    modes = {image.mode for image in shown}
    if len(modes) > 1 and modes != {"L", "RGB"}:
        raise InputError(
            f"the images have different depths (modes {', '.join(sorted(modes))}). Convert them to "
            "one mode, or pass the paths of their files."
        )
    return [np.asarray(image.convert("RGB") if "RGB" in modes else image) for image in shown]


def _as_array(images: Any) -> npt.NDArray[Any]:
    is_list = isinstance(images, Sequence | pd.Series)
    if is_list and all(isinstance(image, Image.Image) for image in images):
        images = _pillow_arrays(list(images))
    try:
        array = np.asarray(images.detach().cpu() if hasattr(images, "detach") else images)
    except ValueError as error:
        raise InputError(
            "the images differ in size. Resize them, or pass the paths of their files."
        ) from error
    if array.ndim not in (3, 4) or array.dtype.kind not in "buif":
        raise InputError(
            "images must be numbers of shape [rows, height, width(, channels)], but they are "
            f"{array.dtype} of shape {list(array.shape)}"
        )
    return array
