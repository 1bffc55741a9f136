"""Runs a training command in a process of its own."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .columns import Columns
from .datasets import Dataset, as_path
from .errors import InputError
from .graph import GraphLike, declare_nodes, write_graph
from .options import make_request
from .results import Result
from .server import Event, Server


def read_record(folder: Path) -> dict[str, Any]:
    """Reads run.json, which a run has before it has any weights to describe."""
    record: dict[str, Any] = json.loads((folder / "run.json").read_bytes())
    return record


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
) -> Result:
    """Returns the command's summary, whose field `run` is the run's folder."""
    # A process of its own gives the training's memory back when it ends.
    server = Server()
    try:
        with server.scratch() as scratch:
            own: dict[str, Any] = {"graph": None if graph is None else write_graph(graph, scratch)}
            if dataset is not None:
                own |= _dataset_flags(dataset, scratch, options)
                if graph is not None and (nodes := declare_nodes(own["graph"], dataset, options)):
                    # These declarations come from the rows, so a private run must not get them.
                    declared = own | {"node": nodes}
                    own = declared if _is_ordinary(server, command, options, own, declared) else own
            request = make_request(command, options, **own)
            request.on_event = _RunKeeper(scratch / "graph.dot", dataset).on_event
            request.reword = dataset.reword if dataset else str
            return Result(server.run(request).json())
    finally:
        server.close()


def _is_ordinary(
    server: Server, command: str, options: Mapping[str, Any], *attempts: dict[str, Any]
) -> bool:
    """Says whether the program plans a run without privacy, under the first flags that it accepts.

    Only the program can tell, because a config file or another run may switch privacy on. A dry
    run writes no run, and its messages are dropped, as they could quote the flags.
    """
    for own in attempts:
        request = make_request(command, options, **own, dry_run=True)
        request.is_quiet = True
        with suppress(InputError):
            return "privacy" not in server.run(request).json()
    return False


def _dataset_flags(dataset: Dataset, scratch: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    flags: dict[str, Any] = {"data": dataset.write(scratch)}
    if dataset.folder is not None:
        flags["images"] = dataset.folder
    # The usual cache would keep a copy of the images after the call.
    if dataset.array is not None and options.get("cache_dir") is None:
        flags["cache_dir"] = scratch / "packs"
    return flags
