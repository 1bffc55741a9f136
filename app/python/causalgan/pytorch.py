"""A run's generator and editor as PyTorch modules, and a Dataset of generated images.

Images are tensors of [rows, channels, height, width], with values from -1 to 1. The modules are
differentiable. Their parameters start frozen, and `requires_grad_()` lets them be trained.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor

from .columns import MISSING, Columns, Node, level_of, match_columns, spell
from .errors import InputError
from .operations import Network
from .samples import Pixels, Samples

__all__ = ["Editor", "GeneratedImages", "Generator", "to_pixels", "to_tensor"]


def to_tensor(pixels: npt.ArrayLike) -> Tensor:
    """Turns bytes, [rows, height, width(, 3)], into images as the modules have them."""
    values = torch.from_numpy(np.array(pixels, dtype=np.float32, order="C")) / 127.5 - 1
    return values[:, None] if values.dim() == 3 else values.permute(0, 3, 1, 2)


def to_pixels(images: Tensor) -> Pixels:
    """The reverse of `to_tensor`, which rounds as the program does."""
    values = (images.detach().clamp(-1, 1) * 127.5 + 128).to(torch.uint8).permute(0, 2, 3, 1)
    return values.squeeze(3).cpu().numpy()


def _node_values(node: Node, column: "pd.Series[Any]") -> Tensor:
    """Returns the number of each row's level, or for a continuous node, its own number."""
    if "levels" not in node:
        if column.isna().any():
            raise InputError(f"column {node['name']!r} has a missing value")
        return torch.tensor(column.to_numpy(dtype=float).copy())
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    places = []
    for text in map(spell, distinct):
        if (level := level_of(node, text)) is None:
            what = "a missing value" if text == MISSING else repr(text)
            raise InputError(f"column {node['name']!r} has {what}, but takes {node['levels']}")
        places.append(node["levels"].index(level))
    return torch.tensor(places)[torch.tensor(codes)]


class _LabelReader(torch.nn.Module):
    """A network that reads labels as features."""

    def __init__(self, network: Network, columns: Columns, limits: str, binary: list[float]):
        super().__init__()
        self.network = network.requires_grad_(False)
        self._nodes = columns.nodes
        self._limits, self._binary = limits, binary
        self.feature_nodes = [
            name
            for name, node in columns.nodes.items()
            for _ in (node["levels"] if node["kind"] == "categorical" else [name])
        ]
        """The node of each feature. A categorical node has one for each level."""

    def encode(self, labels: pd.DataFrame) -> Tensor:
        """Returns the features of labels, [rows, features], on the module's device."""
        found = match_columns(self._nodes, labels)
        parts = []
        for name, node in self._nodes.items():
            if not node["conditions_image"]:
                parts.append(torch.zeros(len(labels), self.feature_nodes.count(name)))
                continue
            if name not in found:
                raise InputError(f"the labels have no column {name!r}")
            values = _node_values(node, labels[found[name]])
            if node["kind"] == "binary":
                parts.append(torch.tensor(self._binary)[values, None])
            elif node["kind"] == "categorical":
                parts.append(torch.nn.functional.one_hot(values, len(node["levels"])))
            else:
                scaled = (values - node["mean"]) / node["scale"]
                parts.append(scaled.clamp(*node[self._limits])[:, None])
        return torch.cat([part.float() for part in parts], 1).to(next(self.parameters()))

    def _features(self, labels: pd.DataFrame | Tensor) -> Tensor:
        return labels if isinstance(labels, Tensor) else self.encode(labels)


class Generator(_LabelReader):
    """Draws an image for each row of inputs, which are noise and then the labels' features.

    generator = run.generator()
    images = generator(generator.inputs(labels))
    """

    def __init__(self, description: Mapping[str, Any], weights: Path, columns: Columns) -> None:
        own = description["generator"]
        network = Network(own, load_file(weights / "generator.safetensors"))
        super().__init__(network, columns, "generator_limits", own["binary_features"])
        self.noise_size: int = own["noise_size"]
        self._is_uniform = own["noise"] == "uniform"

    def inputs(self, labels: pd.DataFrame | Tensor, noise: Tensor | None = None) -> Tensor:
        """Joins noise, by default from PyTorch's random numbers, with labels or their features."""
        features = self._features(labels)
        if noise is None:
            noise = features.new_empty(len(features), self.noise_size)
            noise = noise.uniform_(-1, 1) if self._is_uniform else noise.normal_()
        return torch.cat([noise, features], 1)

    def forward(self, inputs: Tensor | npt.NDArray[np.float32]) -> Tensor:
        images: Tensor = self.network(torch.as_tensor(inputs).to(next(self.parameters())))
        return images.clamp(-1, 1)


class Editor(_LabelReader):
    """Changes real images from the labels that they have to others.

    changed = run.counterfactual({"Smiling": 1}, labels)
    edited = run.editor()(to_tensor(pixels), labels, changed.labels)
    """

    def __init__(self, description: Mapping[str, Any], weights: Path, columns: Columns) -> None:
        saved = load_file(weights / "editor.safetensors")
        own = {name.removeprefix("editor."): tensor for name, tensor in saved.items()}
        super().__init__(Network(description["editor"], own), columns, "editor_limits", [-1, 1])
        self._faint: float = description["editor"]["faint_change"]
        self._shape = [description["pictures"][key] for key in ("channels", "height", "width")]

    def forward(
        self, images: Tensor, before: pd.DataFrame | Tensor, after: pd.DataFrame | Tensor
    ) -> Tensor:
        """`before` and `after` are labels, or their features from `encode`."""
        if list(images.shape[1:]) != self._shape:
            raise InputError(
                f"the editor takes images of shape {self._shape}, and not {[*images.shape[1:]]}"
            )
        old, new = self._features(before), self._features(after)
        nodes = self.feature_nodes
        same_node = old.new_tensor([[a == b for a in nodes] for b in nodes])
        changes = (old != new).to(old.dtype) @ same_node > 0
        change = self.network(images, torch.cat([new - old, old * changes], 1)) - images
        # This keeps large changes, and removes the faint ones that a network makes everywhere.
        edited = (images + change**3 / (change**2 + math.pow(self._faint, 2))).clamp(-1, 1)
        return torch.where(changes.any(1).view(-1, 1, 1, 1), edited, images)


class GeneratedImages(torch.utils.data.Dataset[tuple[Tensor, dict[str, Tensor]]]):
    """The images of `Run.sample`, each drawn when it is asked for.

    An item is an image and a dictionary of its labels. A discrete node's label is the number of
    its level in `levels`.
    """

    def __init__(self, generator: Generator, drawn: Samples) -> None:
        self.generator = generator
        self.labels = drawn.labels
        nodes = generator._nodes
        self.levels = {name: node["levels"] for name, node in nodes.items() if "levels" in node}
        self._inputs = torch.as_tensor(drawn.inputs)
        self._targets = {}
        for name, column in match_columns(nodes, drawn.labels).items():
            values = _node_values(nodes[name], drawn.labels[column])
            self._targets[name] = values if name in self.levels else values.float()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, dict[str, Tensor]]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: list[int]) -> list[tuple[Tensor, dict[str, Tensor]]]:
        """A DataLoader calls this, so that a whole batch is drawn at once."""
        with torch.no_grad():
            images = self.generator(self._inputs[indices])
        targets = [{name: x[i] for name, x in self._targets.items()} for i in indices]
        return list(zip(images, targets, strict=True))
