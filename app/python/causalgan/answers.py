"""The answer to a question, with its interval."""

import html
import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .results import html_page, notes_of


@dataclass(frozen=True)
class Estimate:
    """A probability, a mean, or the difference between two of these."""

    value: float
    interval: tuple[float, float] | None
    """The 95% interval, which covers the error of the fit. It is None if the run has none."""
    standard_error: float
    """The error of the sampling alone. It is 0 if the value is `exact`."""
    exact: bool

    @staticmethod
    def from_json(found: dict[str, Any]) -> "Estimate":
        value = next(found[key] for key in ("probability", "mean", "difference") if key in found)
        ends = found["interval"]
        return Estimate(value, ends and (ends[0], ends[1]), found["standard_error"], found["exact"])

    def __str__(self) -> str:
        if self.interval is None:
            return f"{self.value:.4g}"
        low, high = self.interval
        # The numbers are rounded at the second digit of the error.
        places = max(0, 1 - math.floor(math.log10((high - low) / 2))) if high > low else 4
        value, start, end = (f"{x:.{min(places, 8)}f}" for x in (self.value, low, high))
        return f"{value} (95% interval: {start} to {end})"


@dataclass(frozen=True, repr=False)
class Answer:
    """What `Run.query` returns. With `against`, the difference is in `effect`."""

    warnings: list[str]
    details: dict[str, Any] = field(repr=False)
    """The answer as `causalgan query --json` gives it."""
    rows: pd.DataFrame | None = field(default=None, compare=False)
    """The rows that were asked about, with the columns `effect`, `low` and `high`."""

    @property
    def estimate(self) -> Estimate:
        if self.rows is not None:
            raise AttributeError("each row has its own effect. They are in `rows`.")
        if "interval" not in self.details:
            raise AttributeError(
                "a categorical node has no one value. Its answers are in `levels`."
            )
        return Estimate.from_json(self.details)

    @property
    def value(self) -> float:
        """The probability or the mean, under `do` and `given`."""
        return self.estimate.value

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval of `value`, or None if the run has no intervals."""
        return self.estimate.interval

    @property
    def standard_error(self) -> float:
        return self.estimate.standard_error

    @property
    def exact(self) -> bool:
        return self.estimate.exact

    @property
    def against(self) -> Estimate | None:
        """The same quantity under the action `against`."""
        return Estimate.from_json(self.details["against"]) if "against" in self.details else None

    @property
    def effect(self) -> Estimate | None:
        """The answer under `do`, minus that under `against`."""
        return Estimate.from_json(self.details["effect"]) if "effect" in self.details else None

    @property
    def method(self) -> str | None:
        """How the effect was found: "doubly robust", or by the "model" alone."""
        method: str | None = self._of_effect("method")
        return method

    @property
    def ratio(self) -> Estimate | None:
        """The probability under `do`, divided by that under `against`."""
        return self._ratio("ratio")

    @property
    def odds_ratio(self) -> Estimate | None:
        return self._ratio("odds_ratio")

    @property
    def overlap(self) -> pd.DataFrame | None:
        """For a doubly robust effect, how many rows each action rests on."""
        found = self._of_effect("overlap")
        return None if found is None else pd.DataFrame(found, index=["do", "against"])

    @property
    def balance(self) -> pd.DataFrame | None:
        """For a doubly robust effect, each covariate's difference before and after weighting."""
        found = self._of_effect("balance")
        columns = ["covariate", "before", "after"]
        return None if found is None else pd.DataFrame(found, columns=columns)

    def _of_effect(self, key: str) -> Any:
        return self.details.get("levels", [self.details])[0].get("effect", {}).get(key)

    def _ratio(self, key: str) -> Estimate | None:
        found = self.details.get("effect", {}).get(key)
        if found is None or found["value"] is None:
            return None
        ends = found["interval"]
        error = 0.0 if self.exact else math.nan
        return Estimate(found["value"], ends and (ends[0], ends[1]), error, self.exact)

    @property
    def identifiable(self) -> bool:
        """It is false if `allow_unidentified` let the answer ignore hidden causes."""
        return bool(self.details.get("identifiable", True))

    @property
    def privacy(self) -> dict[str, Any] | None:
        return self.details.get("privacy")

    @property
    def levels(self) -> pd.DataFrame:
        """A table of every estimate, which for a categorical node has each level's probability."""
        rows = {name: (x.value, *(x.interval or (math.nan,) * 2)) for name, x in self._lines()}
        return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])

    def _lines(self) -> list[tuple[str, Estimate]]:
        lines = []
        whole = [self.details] if "interval" in self.details else []
        for part in self.details.get("levels", []) + whole:
            start = f"{'mean' if 'mean' in part else 'P'}({part['of']}"
            for key, found in (("condition", part), ("against_condition", part.get("against"))):
                if found is not None:
                    name = f"{start} | {self.details[key]})" if self.details[key] else start + ")"
                    lines.append((name, Estimate.from_json(found)))
            if "effect" in part:
                lines.append((f"effect on {start})", Estimate.from_json(part["effect"])))
        return lines

    def __repr__(self) -> str:
        lines = [f"{name} = {estimate}" for name, estimate in self._lines()]
        lines += [] if self.rows is None else [repr(self.rows)]
        return "\n".join(lines + notes_of(self.warnings, self.privacy))

    def _repr_html_(self) -> str:
        if self.rows is not None:
            return html_page(
                "Effects", self.rows.to_html(max_rows=20), notes_of(self.warnings, None)
            )
        lines = self._lines()
        rows = ""
        for name, estimate in lines:
            is_effect = name.startswith("effect")
            peers = [x for other, x in lines if other.split("(")[0] == name.split("(")[0]]
            cells = (html.escape(name), html.escape(str(estimate)))
            rows += "<tr>" + "".join(f'<td style="text-align:left">{x}</td>' for x in cells)
            rows += f"<td>{_whisker(estimate, peers, is_effect)}</td></tr>"
        title = "Answer" if self.identifiable else "NOT IDENTIFIABLE: this ignores hidden causes"
        return html_page(title, f"<table>{rows}</table>", notes_of(self.warnings, self.privacy))


def _whisker(estimate: Estimate, peers: list[Estimate], shows_zero: bool) -> str:
    """Draws an estimate and its interval, on a scale that it shares with its `peers`."""
    if estimate.interval is None or (len(peers) == 1 and not shows_zero):
        return ""
    numbers = [x for peer in peers for x in peer.interval or (peer.value,)] + [0.0] * shows_zero
    least, span = min(numbers), max(numbers) - min(numbers) or 1
    low, middle, high, zero = (
        round(10 + 160 * (x - least) / span, 1)
        for x in (estimate.interval[0], estimate.value, estimate.interval[1], 0)
    )
    marks = f'<path d="M{low} 9H{high}" stroke="#2b6cb0" stroke-width="2"/>'
    marks += f'<circle cx="{middle}" cy="9" r="4" fill="#2b6cb0"/>'
    if shows_zero:
        marks += f'<path d="M{zero} 0V18" stroke="gray"/>'
        marks += f'<text x="{zero + 2}" y="18" font-size="8" fill="gray">0</text>'
    return f'<svg width="180" height="18">{marks}</svg>'
