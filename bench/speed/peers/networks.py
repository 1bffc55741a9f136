"""The default image networks as functions of their parameters, channels-last."""

import torch
from torch.nn import functional


def layer(network, name):
    return network[f"{name}.weight"], network[f"{name}.bias"]


def count(network, prefix):
    return sum(name.startswith(prefix) for name in network) // 2


def encode(network, x, prefix=""):
    for i in range(count(network, f"{prefix}down")):
        x = functional.conv2d(x, *layer(network, f"{prefix}down{i}"), stride=2, padding=1)
        x = functional.leaky_relu_(x, 0.2)
    return functional.linear(x.permute(0, 2, 3, 1).flatten(1), *layer(network, f"{prefix}output"))


def decode(network, x, prefix, activation):
    x = functional.linear(x, *layer(network, f"{prefix}input"))
    x = x.view(len(x), 4, 4, -1).permute(0, 3, 1, 2)
    for i in range(count(network, f"{prefix}up")):
        x = activation(functional.group_norm(x, 8, *layer(network, f"{prefix}norm{i}")))
        x = functional.conv_transpose2d(x, *layer(network, f"{prefix}up{i}"), stride=2, padding=1)
    return x


def generate(network, inputs):
    return decode(network, inputs, "", torch.relu_).tanh()


def label_losses(logits, targets):
    """One for each row."""
    goals, weights = targets.unbind(1)
    return functional.binary_cross_entropy_with_logits(
        logits, goals, weights, reduction="none"
    ).sum(1)


def as_images(pixels):
    return (pixels / 127.5 - 1).permute(0, 3, 1, 2)
