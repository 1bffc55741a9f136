"""A study's files: data.csv, graph.dot, and study.json with the question and its true answer."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from .model import Model
from .regression import regression_interval

GROUP_COLUMN = "group"


@dataclass(frozen=True)
class Study:
    seed: int
    kind: str
    contents: list[str]
    rows: int
    edges: list[tuple[str, str]]
    has_groups: bool
    binary_columns: list[str]
    outcome_kind: str
    outcome_values: int  # How many different values the outcome has in the data.
    outcome_deviation: float
    treated: float
    control: float
    truth: float
    regression: list[float] | None  # The correct regression's interval, in a linear study.


def study_folder(work, seed):
    return work / str(seed)


def prepare(work, seed):
    """Returns the study of this seed, and writes its files unless they are there."""
    folder = study_folder(work, seed)
    description = folder / "study.json"
    if description.exists():
        return Study(**json.loads(description.read_text()))

    model = Model(seed)
    columns = model.sample()
    study = describe(model, columns)
    if model.has_groups:
        columns[GROUP_COLUMN] = model.groups
    folder.mkdir(parents=True, exist_ok=True)
    table = np.column_stack(list(columns.values()))
    np.savetxt(folder / "data.csv", table, "%.7g", ",", header=",".join(columns), comments="")
    arrows = "".join(f"  {cause} -> {effect};\n" for cause, effect in study.edges)
    (folder / "graph.dot").write_text(f"digraph {{\n{arrows}}}\n")
    # The description appears last and all at once, so it marks a complete folder.
    draft = description.with_suffix(".part")
    draft.write_text(json.dumps(asdict(study)) + "\n")
    draft.replace(description)
    return study


def describe(model, columns):
    regression = None
    if model.is_linear:
        groups = model.groups if model.has_groups else None
        regression = regression_interval(columns, groups, model.treated - model.control)
    return Study(
        seed=model.seed,
        kind=model.kind,
        contents=model.contents(),
        rows=model.rows,
        edges=model.edges(),
        has_groups=model.has_groups,
        binary_columns=[name for name, values in columns.items() if values.dtype == bool],
        outcome_kind=model.outcome.kind,
        outcome_values=len(np.unique(columns["y"])),
        outcome_deviation=float(columns["y"].std()),
        treated=model.treated,
        control=model.control,
        truth=model.truth(),
        regression=regression,
    )
