"""Rebuilds a network of the program in PyTorch, from the steps that `causalgan describe` lists."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .errors import InputError


def _convolution(x: Tensor, weights: list[Tensor], stride: float, *_: float) -> Tensor:
    padding = (weights[0].size(2) - 1) // 2
    return functional.conv2d(x, weights[0], _bias(weights), int(stride), padding)


def _transposed(x: Tensor, weights: list[Tensor], stride: float, *extra: float) -> Tensor:
    padding = (weights[0].size(2) - 1) // 2
    more = [int(pixels) for pixels in extra]
    return functional.conv_transpose2d(x, weights[0], _bias(weights), int(stride), padding, more)


def _bias(weights: list[Tensor]) -> Tensor | None:
    return weights[1] if len(weights) > 1 else None


def _reshape(x: Tensor, _: list[Tensor], height: float, width: float) -> Tensor:
    if x.dim() == 4:
        return x.permute(0, 2, 3, 1).flatten(1)
    return x.reshape(len(x), int(height), int(width), -1).permute(0, 3, 1, 2)


def _score_mixture(x: Tensor, weights: list[Tensor]) -> Tensor:
    """Replaces most of a private generator's noise by a draw from its mixture of Gaussians."""
    metric, cells, selectors, offsets, means, roots = weights
    picking, normal, labels = torch.split(x, [selectors.size(1), means.size(1), len(metric)], 1)
    distances = cells.square().sum(1) - 2 * (labels * metric) @ cells.T
    is_foreign = distances > distances.amin(1, keepdim=True) + 1e-3
    chosen = (picking @ selectors.T + offsets).masked_fill(is_foreign, -math.inf).argmax(1)
    scores = means[chosen] + (roots[chosen] @ normal[:, :, None])[:, :, 0]
    return torch.cat([picking, scores, labels], 1)


def _film(x: Tensor, by: Tensor) -> Tensor:
    scale, shift = (by[:, :, None, None] if by.dim() < x.dim() else by).chunk(2, 1)
    return x * (1 + scale) + shift


def _warp(x: Tensor, flow: Tensor) -> Tensor:
    ys, xs = (torch.arange(1 - n, n, 2, device=x.device, dtype=x.dtype) / n for n in x.shape[2:])
    grid = torch.stack([flow[:, 0] + xs, flow[:, 1] + ys[:, None]], 3)
    return functional.grid_sample(x, grid, padding_mode="border", align_corners=False)


# A layer gets its input, its weights and its settings. A junction gets two inputs.
_LAYERS: dict[str, Callable[..., Tensor]] = {
    "linear": lambda x, w: functional.linear(x, *w),
    "convolution": _convolution,
    "transposed_convolution": _transposed,
    "group_norm": lambda x, w, n, epsilon: functional.group_norm(x, int(n), w[0], w[1], epsilon),
    "batch_norm": lambda x, w, epsilon: functional.batch_norm(
        x, w[2].detach(), w[3].detach(), w[0], w[1], eps=epsilon
    ),
    "leaky_relu": lambda x, w, slope: functional.leaky_relu(x, slope),
    "elu": lambda x, w: functional.elu(x),
    "tanh": lambda x, w: x.tanh(),
    "enlarge": lambda x, w, side: functional.interpolate(x, int(side)),
    "reshape": _reshape,
    "score_mixture": _score_mixture,
}
_JUNCTIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "sum": torch.add,
    "concatenation": lambda x, y: torch.cat([x, y], 1),
    "scale_and_shift": _film,
    "dot": lambda x, y: (x * y).sum(1, keepdim=True),
    "warp": _warp,
}


class Network(torch.nn.Module):
    """Runs the steps in order. A parameter has its name in the file, with "/" in place of "."."""

    def __init__(self, description: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.steps: list[dict[str, Any]] = description["steps"]
        self.output: int = description["output"]
        self.weights = torch.nn.ParameterDict()
        for step in self.steps:
            if step["operation"] not in _LAYERS | _JUNCTIONS:
                raise InputError(f"this model has a layer ({step['operation']}) that Python lacks")
            for name in step["parameters"]:
                self.weights[name.replace(".", "/")] = torch.nn.Parameter(weights[name].clone())

    def forward(self, x: Tensor, condition: Tensor | None = None) -> Tensor:
        values = [x, x if condition is None else condition]
        for step in self.steps:
            inputs = [values[index] for index in step["inputs"]]
            if step["operation"] in _JUNCTIONS:
                values.append(_JUNCTIONS[step["operation"]](*inputs))
            else:
                weights = [self.weights[name.replace(".", "/")] for name in step["parameters"]]
                values.append(_LAYERS[step["operation"]](*inputs, weights, *step["settings"]))
        return values[self.output]
