"""Trains or opens a run, and puts questions to it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .answers import Answer
from .audits import Audit, Classifier, score_folder
from .columns import Columns, read_texts
from .conditions import Conditions, spell_conditions
from .counterfactuals import read_counterfactuals
from .datasets import FOLDER_NAME, Dataset, Images, PathName, Table, as_path, is_path
from .errors import InputError, warn
from .explorer import Explorer
from .graph import Graph, GraphLike
from .options import Number, make_request, takes_flags_of
from .results import Evaluation, Result, html_page, notes_of
from .samples import Counterfactuals, Samples, choose_output, is_identifiable
from .server import Reply, Server
from .training import read_record, run_training

if TYPE_CHECKING:
    from .pytorch import Editor, GeneratedImages, Generator

_CONDITIONS = ("do", "given", "against", "before", "keep")
_FIXED_BY_THE_RUN = ("graph", "out", "resume")


@takes_flags_of("train")
def train(
    graph: GraphLike | None = None,
    data: Table | None = None,
    images: Images | None = None,
    **options: Any,
) -> "Run":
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
        return _trained("train", graph, None, {**options, "data": data, "images": images})
    dataset = Dataset.of(data, images)
    return _trained("train" if dataset.has_images() else "pretrain", graph, dataset, options)


@takes_flags_of("pretrain")
def pretrain(graph: GraphLike | None = None, data: Table | None = None, **options: Any) -> "Run":
    """Learns only the labels along the graph. `graph` and `data` are as in `train`."""
    if data is None or is_path(data):
        return _trained("pretrain", graph, None, {**options, "data": data})
    return _trained("pretrain", graph, Dataset(Dataset.of(data, None).frame), options)


def load(folder: PathName, data: Table | None = None, images: Images | None = None) -> "Run":
    """Opens a run's folder or an export, whether Python or the command line trained it.

    A run stores no images, and only its nodes' columns. If it was trained from memory, then `eval`,
    `figures`, `resume` and `held_out` need that `data` and those `images` again.
    """
    run = Run(folder, dataset=None if data is None else Dataset.of(data, images))
    run._known_columns = run._read_columns()
    return run


def _trained(
    command: str, graph: GraphLike | None, dataset: Dataset | None, options: Mapping[str, Any]
) -> "Run":
    summary = run_training(command, graph, dataset, options)
    return Run(summary["run"], summary, dataset)


class Run:
    """A run's folder, which `train` and `load` return.

    It keeps a process of the program open, so that questions are answered at once. The process
    ends with this object, or at `close`. A pickle or a copy never holds the training data.
    Wherever a method takes `do`, `given`, `against` or `before`, see
    `causalgan.conditions.Conditions`.
    """

    path: Path
    summary: Result | None
    """What the call that trained the run reported. It is None after `load`."""

    def __init__(
        self, folder: PathName, summary: Result | None = None, dataset: Dataset | None = None
    ) -> None:
        self.path = as_path(folder)
        self.summary = summary
        self._dataset = dataset
        self._server = Server()
        self._known_columns: Columns | None = None

    def close(self) -> None:
        """Ends the process. A later call starts another."""
        self._server.close()

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.path, self.summary), {"_known_columns": self._known_columns}

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"causalgan.load({str(self.path)!r})"

    def _repr_html_(self) -> str:
        if self.summary is not None and "stages" in self.summary:
            return html_page("The plan of a dry run", Result(self.summary["stages"])._repr_html_())
        found = self.describe()
        title = f"Run {self.path.name}, trained on {found['rows']:,} rows"
        if shape := found.get("pictures"):
            title += f" with images of {shape['width']} x {shape['height']}"
        return html_page(title, self.graph.svg(), notes_of([], found.get("privacy")))

    def describe(self) -> Result:
        """Returns the run's nodes, the shape of its images and any privacy statement."""
        return Result(self._run("describe", {}).json())

    def status(self) -> Result:
        """Says whether the run is finished, and which step it last saved."""
        return Result(self._run("status", {}).json())

    @property
    def graph(self) -> Graph:
        found = self.describe()["graph"]
        return Graph.from_json(found, found["dot"])

    @takes_flags_of("query")
    def query(
        self,
        target: Conditions,
        *,
        do: Conditions = None,
        given: Conditions = None,
        against: Conditions = None,
        rows: Table | None = None,
        **options: Any,
    ) -> Answer:
        """Computes a probability, a mean or an effect.

        Parameters
        ----------
        target
            Values such as {"rain": True}, for the probability that all of them hold. Or a node's
            name, for its mean or for the probabilities of its levels.
        do, given
            An action, and what is observed after it.
        against
            A second action. The answer then has the `effect` of `do` against this.
        rows
            A DataFrame or a table's path. The answer then has each row's effect, in `rows`.
        """
        options = self._spelled(options, do=do, given=given, against=against)
        spelled = spell_conditions(self._columns, target)
        if rows is not None:
            return self._effects_for(rows, spelled, options)
        reply = self._run("query", options, target=spelled)
        found = reply.json()
        for text in found["warnings"][len(reply.warnings) :]:
            warn(text)
        return Answer(found["warnings"], found)

    @takes_flags_of("sample")
    def sample(
        self,
        count: Number = None,
        *,
        do: Conditions = None,
        given: Conditions = None,
        images: bool = False,
        inputs: bool = False,
        **options: Any,
    ) -> Samples:
        """Draws `count` individuals (default: 64), under the action `do` and the evidence `given`.

        With `images`, it draws their images too. With `inputs`, it also returns what
        `Run.generator` needs to draw the same images.
        """
        options = self._spelled({"count": count, **options}, do=do, given=given)
        with self._server.scratch() as scratch:
            table, places = choose_output(options.get("out"), scratch / "labels.csv")
            wanted = (("array", images), ("inputs", inputs))
            files = {flag: scratch / f"{flag}.npy" for flag, is_wanted in wanted if is_wanted}
            reply = self._run("sample", options, None, **places, **files)
            arrays = {flag: np.load(file) for flag, file in files.items()}
            return Samples(
                self._columns.restore(read_texts(table)),
                arrays.get("array"),
                arrays.get("inputs"),
                is_identifiable(table),
                reply.warnings,
                reply.json().get("privacy"),
            )

    @takes_flags_of("counterfactual")
    def counterfactual(
        self,
        do: Conditions,
        rows: Table | None = None,
        *,
        images: Images | bool = False,
        given: Conditions = None,
        data: Table | None = None,
        **options: Any,
    ) -> Counterfactuals:
        """Shows what the same individuals would have been after the action `do`.

        Parameters
        ----------
        rows
            The observed individuals, as a DataFrame or a table's path. Without `rows`, `images`,
            `data` and `held_out`, the individuals are generated.
        images
            The individuals' real images, as in `train`, which are then edited. Labels that
            `rows` lacks are predicted. Or True, to have the generator draw the individuals.
        given
            Takes only individuals who have these values before the action.
        data
            In place of `rows`, a dataset or a folder whose real images are edited.
        """
        options = self._spelled(options, do=do, given=given)
        is_real = not isinstance(images, bool) or data is not None or bool(options.get("held_out"))
        source, dataset = self._individuals(rows, data, images, is_real)
        if dataset is not None and dataset is not self._dataset:
            options.setdefault("count", len(dataset.frame))
        with self._server.scratch() as scratch:
            source = self._written(source, dataset, scratch, options)
            own: dict[str, Any] = {"data" if is_real else "rows": source}
            wanted = scratch / ("pairs" if is_real or images is True else "pairs.csv")
            out, places = choose_output(options.get("out"), wanted)
            reply = self._run("counterfactual", options, dataset, **own, **places)
            action = ", ".join(options["do"])
            is_observed = is_real or source is not None
            return read_counterfactuals(self._columns, out, reply, action, is_observed, dataset)

    @takes_flags_of("audit")
    def audit(
        self,
        classifier: Classifier | Mapping[str, Classifier],
        do: Conditions,
        rows: Table | None = None,
        *,
        images: Images | None = None,
        given: Conditions = None,
        data: Table | None = None,
        **options: Any,
    ) -> Audit:
        """Measures whether a classifier's scores depend on a label, by editing real images.

        Parameters
        ----------
        classifier
            A function from an array of images as bytes to their scores, or a dictionary of several.
        do
            The actions, each of which is audited alone.
        rows, images, given, data
            The individuals, as in `counterfactual` (default: those that the run held out).
        """
        options = self._spelled(options, do=do, given=given)
        if rows is None and data is None and images is None:
            options["held_out"] = True
        source, dataset = self._individuals(rows, data, False if images is None else images, True)
        with self._server.scratch() as scratch:
            source = self._written(source, dataset, scratch, options)
            request = make_request("audit", options, run=self.path, data=source, classifier="-")
            request.reword = dataset.reword if dataset else str
            request.score = lambda folder: score_folder(classifier, folder)
            reply = self._server.run(request)
        return Audit.from_json(reply.json(), reply.warnings)

    def explore(self, port: int = 0, browser: bool = True) -> Explorer:
        """Opens a page on which to put questions to the run, and returns its address at once."""
        return Explorer(self.path, port, browser)

    @takes_flags_of("eval")
    def eval(
        self, data: Table | None = None, images: Images | None = None, **options: Any
    ) -> Evaluation:
        """Measures the labels and images against real ones, by default those of training."""
        if data is None and self._dataset is not None:
            options["moved"] = True
        reply = self._run_with_data("eval", data, images, options)
        return Evaluation.from_json(reply.json(), reply.warnings)

    @takes_flags_of("figures")
    def figures(self, data: Table | None = None, **options: Any) -> Result:
        """Writes the paper's figures, and tables of the labels beside those of the data."""
        return Result(self._run_with_data("figures", data, None, options).json())

    @takes_flags_of("report")
    def report(self, **options: Any) -> Path:
        """Writes one HTML page about the run, and returns its path."""
        return as_path(self._run("report", options).json()["out"])

    @takes_flags_of("export")
    def export(self, to: PathName, **options: Any) -> "Run":
        """Copies what sampling and editing need into a new folder, to share it."""
        if "privacy" not in self._run("export", options, to=to).json():
            self._columns.save(as_path(to))
        return Run(to)

    @takes_flags_of("train", but=_FIXED_BY_THE_RUN)
    def resume(
        self, data: Table | None = None, images: Images | None = None, **options: Any
    ) -> "Run":
        """Continues the training, for example with more `steps` or with `editor=True`.

        `data` and `images` are needed only if they have moved, or were in memory before `load`.
        """
        for name in options.keys() & _FIXED_BY_THE_RUN:
            raise TypeError(f"resume continues {self.path} as it is, and takes no {name!r}")
        dataset = self._dataset_for(data, images)
        options = {**options, "resume": True, "out": self.path}
        if dataset is None:
            options |= {"data": data} | ({} if images is None else {"images": images})
        has_images = read_record(self.path)["options"]["images"] or images is not None
        self.summary = run_training("train" if has_images else "pretrain", None, dataset, options)
        self._dataset = dataset
        self._known_columns = None
        return self

    def generator(self, checkpoint: Number = None) -> "Generator":
        """Returns the generator as a torch.nn.Module. It needs PyTorch."""
        from .pytorch import Generator

        with self._server.scratch() as scratch:
            return Generator(self._networks(scratch, checkpoint), scratch, self._columns)

    def editor(self) -> "Editor":
        """Returns the editor of real images as a torch.nn.Module. It needs PyTorch."""
        from .pytorch import Editor

        with self._server.scratch() as scratch:
            if "editor" not in (found := self._networks(scratch, None)):
                raise InputError(f"{self.path} has no editor. Train one: run.resume(editor=True)")
            return Editor(found, scratch, self._columns)

    @takes_flags_of("sample")
    def dataset(
        self, count: Number, *, do: Conditions = None, given: Conditions = None, **options: Any
    ) -> "GeneratedImages":
        """Returns a torch Dataset of generated images. It takes the arguments of `sample`."""
        from .pytorch import GeneratedImages

        drawn = self.sample(count, do=do, given=given, inputs=True, **options)
        return GeneratedImages(self.generator(options.get("checkpoint")), drawn)

    @property
    def _columns(self) -> Columns:
        # Before Python 3.12, cached_property has a lock that a forked copy could wait for in vain.
        if self._known_columns is None:
            self._known_columns = self._read_columns()
        return self._known_columns

    def _read_columns(self) -> Columns:
        found, own = self.describe(), self._dataset
        # One row can change a frame's dtypes, its categories and their order.
        if "privacy" in found:
            return Columns(found["nodes"], {})
        nodes = found["nodes"]
        return Columns.of(nodes, own.frame) if own else Columns.load(nodes, self.path)

    def _spelled(self, options: Mapping[str, Any], **conditions: Conditions) -> dict[str, Any]:
        return {
            name: spell_conditions(self._columns, value) if name in _CONDITIONS else value
            for name, value in {**options, **conditions}.items()
        }

    def _run(
        self, command: str, options: Mapping[str, Any], dataset: Dataset | None = None, **own: Any
    ) -> Reply:
        request = make_request(command, options, run=self.path, **own)
        request.reword = dataset.reword if dataset else str
        return self._server.run(request)

    def _individuals(
        self, rows: Table | None, data: Table | None, images: Images | bool, is_real: bool
    ) -> tuple[Any, Dataset | None]:
        """Returns the path of the observed individuals, or the dataset that has them in memory."""
        if rows is not None and data is not None:
            raise TypeError("rows and data both name the individuals, so pass only one")
        source: Any = data if rows is None else rows
        real = None if isinstance(images, bool) else images
        if source is None and is_path(real) and as_path(real).suffix != ".npy":
            return real, None
        if real is not None or not (source is None or is_path(source)):
            dataset = Dataset.of(source, real)
            return None, dataset if is_real else Dataset(dataset.frame)
        return source, self._own_dataset() if source is None and is_real else None

    def _written(
        self, source: Any, dataset: Dataset | None, scratch: Path, options: Mapping[str, Any]
    ) -> Any:
        """Returns the path from which the program reads what `_individuals` has found."""
        # A private run knows its held-out rows by their content, which numbers would change.
        numbered = not (options.get("held_out") and "privacy" in self.describe())
        return dataset.write(scratch, numbered) if dataset else source

    def _effects_for(self, rows: Table, target: list[str], options: dict[str, Any]) -> Answer:
        dataset = None if is_path(rows) else Dataset(Dataset.of(rows, None).frame)
        with self._server.scratch() as scratch:
            out = options.pop("out", None) or scratch / "effects.csv"
            source = dataset.write(scratch) if dataset else rows
            reply = self._run("query", options, dataset, target=target, rows=source, out=out)
            table = pd.read_csv(out)
        if dataset:
            effects = table[["effect", "low", "high"]].set_index(dataset.frame.index)
            table = dataset.frame.rename(columns={name: f"input_{name}" for name in effects})
            table = pd.concat([table, effects], axis=1)
        return Answer(reply.warnings, reply.json(), table)

    def _run_with_data(
        self, command: str, data: Table | None, images: Images | None, options: Mapping[str, Any]
    ) -> Reply:
        dataset = self._dataset_for(data, images)
        with self._server.scratch() as scratch:
            source = dataset.write(scratch) if dataset else data
            return self._run(command, options, dataset, data=source)

    def _dataset_for(self, data: Table | None, images: Images | None) -> Dataset | None:
        if data is None and images is None:
            return self._own_dataset()
        return None if is_path(data) and images is None else Dataset.of(data, images)

    def _own_dataset(self) -> Dataset | None:
        """Returns the training data if it is in memory, and None if the program can read it."""
        was_in_memory = Path(read_record(self.path)["options"]["data"]).parent.name == FOLDER_NAME
        if self._dataset is None and was_in_memory:
            raise InputError(
                f"{self.path} was trained on a DataFrame, which a run does not store whole, and a "
                "pickle or a copy lacks. Pass it again, with any images: "
                "causalgan.load(folder, labels, images)"
            )
        return self._dataset

    def _networks(self, scratch: Path, checkpoint: Number) -> dict[str, Any]:
        """Exports the weights into `scratch`, and returns the steps of the networks."""
        found = self._run("describe", {}, networks=True, checkpoint=checkpoint).json()
        self._run("export", {}, to=scratch, checkpoint=checkpoint)
        return found
