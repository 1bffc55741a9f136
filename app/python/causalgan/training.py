"""Starts and resumes training."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .columns import Columns
from .datasets import Dataset, Images, Table, as_path, is_path
from .graph import GraphLike, declare_nodes, write_graph
from .options import make_request, takes_flags_of
from .results import Result
from .run import Run, read_record
from .server import Event, Server


@takes_flags_of("train")
def train(
    graph: GraphLike | None = None,
    data: Table | None = None,
    images: Images | None = None,
    **options: Any,
) -> Run:
    """Learns the labels along the graph, and then their images.

    An interrupt saves the run before it raises KeyboardInterrupt, and `resume=True` with the same
    `out` continues it. With `dry_run=True`, nothing is trained, and the plan is the `summary`.

    Parameters
    ----------
    graph
        A list of (cause, effect) pairs, a NetworkX DiGraph, text, a file or a built-in graph.
    data
        A DataFrame with a column for each node, or a dataset's path (default: the demo).
    images
        An array with an image for each row, a list of their files, or the folder in which the
        files lie that the table names. A DataFrame without images trains the labels alone.
    """
    is_on_disk = (data is None or is_path(data)) and (images is None or is_path(images))
    if is_on_disk:
        return run_training("train", graph, None, {**options, "data": data, "images": images})
    dataset = Dataset.of(data, images)
    return run_training("train" if dataset.has_images() else "pretrain", graph, dataset, options)


@takes_flags_of("pretrain")
def pretrain(graph: GraphLike | None = None, data: Table | None = None, **options: Any) -> Run:
    """Learns only the labels along the graph. `graph` and `data` are as in `train`."""
    if data is None or is_path(data):
        return run_training("pretrain", graph, None, {**options, "data": data})
    return run_training("pretrain", graph, Dataset(Dataset.of(data, None).frame), options)


class _RunKeeper:
    """Adds the graph and the types of the DataFrame's columns to a run's folder, once it exists."""

    def __init__(self, graph_file: Path, dataset: Dataset | None) -> None:
        self._graph = graph_file.read_bytes() if graph_file.exists() else None
        self._dataset = dataset
        self._folder: Path | None = None

    def on_event(self, event: Event) -> None:
        if event["event"] == "start":
            self._folder = as_path(event["run"])
        if self._folder is None or not (self._folder / "run.json").exists():
            return
        folder, self._folder = self._folder, None
        if self._graph is not None:
            (folder / "graph.dot").write_bytes(self._graph)
        # A private run gets no types, because one can tell of a row, such as of a missing value.
        if self._dataset is not None and not (folder / "privacy.json").exists():
            Columns.of(read_record(folder)["nodes"], self._dataset.frame).save(folder)


def run_training(
    command: str, graph: GraphLike | None, dataset: Dataset | None, options: Mapping[str, Any]
) -> Run:
    # A process of its own gives the training's memory back when it ends.
    server = Server()
    try:
        with server.scratch() as scratch:
            own: dict[str, Any] = {"graph": None if graph is None else write_graph(graph, scratch)}
            if dataset is not None:
                own |= _dataset_flags(dataset, own["graph"], scratch, options)
            request = make_request(command, options, **own)
            request.on_event = _RunKeeper(scratch / "graph.dot", dataset).on_event
            request.reword = dataset.reword if dataset else str
            summary = Result(server.run(request).json())
    finally:
        server.close()
    return Run(summary["run"], summary=summary, dataset=dataset)


def _dataset_flags(
    dataset: Dataset, graph_file: str | None, scratch: Path, options: Mapping[str, Any]
) -> dict[str, Any]:
    flags: dict[str, Any] = {"data": dataset.write(scratch)}
    if dataset.folder is not None:
        flags["images"] = dataset.folder
    # The usual cache would keep a copy of the images after the call.
    if dataset.array is not None and options.get("cache_dir") is None:
        flags["cache_dir"] = scratch / "packs"
    # A private run must learn nothing about its nodes from the data, so its user declares them.
    is_private = any(name.startswith("dp_") for name in options)
    if graph_file is not None and not is_private:
        flags["node"] = declare_nodes(graph_file, dataset, options)
    return flags
