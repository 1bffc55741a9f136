"""Results that are mostly the program's JSON, and the frame in which a notebook shows a result."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


def html_page(title: str, body: str = "", notes: Iterable[str] = ()) -> str:
    """Puts a title above the HTML `body`, and notes such as warnings under it."""
    style = "border-left:3px solid #d9822b;padding-left:8px;margin:4px 0;max-width:46em"
    remarks = "".join(f'<p style="{style}">{html.escape(note)}</p>' for note in notes)
    return f"<div><p><b>{html.escape(title)}</b></p>{body}{remarks}</div>"


def notes_of(warnings: list[str], privacy: dict[str, Any] | None) -> list[str]:
    """What a reader of a result must know: its warnings, and a private run's statement."""
    return list(dict.fromkeys([*warnings, *([privacy["statement"]] if privacy else [])]))


class Result(dict[str, Any]):
    """A command's JSON. Its fields are also attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the result has no {name!r}, but only {', '.join(self)}")
        return self[name]

    def _repr_html_(self) -> str:
        return pd.json_normalize(dict(self)).T.to_html(header=False)


@dataclass(frozen=True)
class Evaluation:
    """A run's labels and images, measured against real ones."""

    labels: pd.DataFrame
    """Each node's total variation distance from the data, beside that of a perfect model."""
    images: pd.DataFrame | None
    """The scores of held-out real images and of generated ones."""
    warnings: list[str]
    details: dict[str, Any] = field(repr=False)
    """Every score, as `causalgan eval --json` gives it."""

    @staticmethod
    def from_json(found: dict[str, Any], warnings: list[str]) -> "Evaluation":
        alone, given = (pd.DataFrame(found["labels"][key]) for key in ("marginals", "mechanisms"))
        labels = alone.join(given[["tvd", "floor"]].add_suffix("_given_parents")).set_index("of")
        images = None
        if "images" in found:
            images = pd.DataFrame({kind: found["images"][kind] for kind in ("real", "generated")})
            images = images.drop(index="nodes", errors="ignore").astype(float)
        return Evaluation(labels.rename_axis(None), images, warnings, found)

    def _repr_html_(self) -> str:
        tables = [x.round(4).to_html() for x in (self.labels, self.images) if x is not None]
        notes = notes_of(self.warnings, self.details.get("privacy"))
        return html_page("The run, measured against real data", "".join(tables), notes)
