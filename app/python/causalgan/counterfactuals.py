"""Reads the files of `causalgan counterfactual` into DataFrames and arrays."""

from pathlib import Path

import pandas as pd

from .columns import Columns, match_columns, read_texts
from .datasets import Dataset
from .samples import Counterfactuals, is_identifiable, read_images
from .server import Reply


def read_counterfactuals(
    columns: Columns,
    out: Path,
    reply: Reply,
    action: str,
    is_observed: bool,
    dataset: Dataset | None,
) -> Counterfactuals:
    """`out` is the command's table or folder. `dataset` has the rows if they were in memory."""
    texts = read_texts(out / "metadata.csv" if out.is_dir() else out)
    nodes = len(columns.nodes)
    before = images = factual_images = None
    if out.is_dir():
        # Real images have the columns `source` and `reconstruction_error` before the nodes'.
        is_real = "reconstruction_error" in reply.json()
        first = 3 if is_real else 1
        after, before = columns.restore(texts, first), columns.restore(texts, first + nodes)
        others = texts.iloc[:, [1] * is_real + list(range(first + 2 * nodes, texts.shape[1]))]
        factual_images = read_images(out, "original", len(texts))
        images = read_images(out, "counterfactual", len(texts))
    elif is_observed:
        after, others = columns.restore(texts), texts.iloc[:, nodes:]
    else:
        # The two worlds take turns, after the columns `individual` and `world`.
        before, after = (columns.restore(texts.iloc[start::2], 2) for start in (0, 1))
        others = pd.DataFrame()
    if dataset is not None and dataset.row_column() in others:
        taken = dataset.frame.iloc[others[dataset.row_column()].astype(int).to_numpy()]
        before = taken if before is None else _laid_over(columns, taken, before)
        after = _laid_over(columns, taken, after)
        others = others.filter(["predicted", "unsure"]).set_axis(taken.index)
    for name in others.columns.difference(after.columns, sort=False):
        after[name] = others[name].to_numpy()
    return Counterfactuals(
        after,
        before,
        images,
        factual_images,
        action,
        is_identifiable(out),
        reply.warnings,
        reply.json().get("privacy"),
    )


def _laid_over(columns: Columns, rows: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Returns the user's `rows`, with the nodes' values from `labels`."""
    result = rows.copy()
    found = match_columns(columns.nodes, rows)
    for node, own in columns.types.items():
        result[found.get(node, own.name)] = labels[own.name].array
    return result
