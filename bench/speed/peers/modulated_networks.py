"""The default model's networks, the editor and the augmentation, as functions of parameters."""

import torch
from torch.nn import functional

from .networks import layer


def leaky(x):
    return functional.leaky_relu_(x, 0.2)


def numbered(network, pattern):
    """The numbers, from 0 or 1, with which the network has a parameter of this name."""
    return [i for i in range(20) if pattern.format(i) in network]


def style_of(network, x):
    x = leaky(functional.linear(x, *layer(network, "style0")))
    return leaky(functional.linear(x, *layer(network, "style1")))


def modulate(network, name, x, style):
    amounts = functional.linear(style, *layer(network, f"{name}.modulation"))
    scale, shift = (amounts[:, :, None, None] if x.dim() == 4 else amounts).chunk(2, 1)
    return torch.addcmul(shift, x, 1 + scale)


def blocks(network, prefix, x, style=None):
    for i in numbered(network, prefix + ".block{}.in.weight"):
        name = f"{prefix}.block{i}"
        inner = x if style is None else modulate(network, name, x, style)
        inner = leaky(functional.conv2d(inner, *layer(network, f"{name}.in"), padding=1))
        x = x + functional.conv2d(inner, network[f"{name}.out.weight"], padding=1)
    return x


def up(network, name, x):
    return functional.conv_transpose2d(x, *layer(network, name), stride=2, padding=1)


def unflatten(x):
    return x.view(len(x), 4, 4, -1).permute(0, 3, 1, 2)


def flatten(x):
    return x.permute(0, 2, 3, 1).flatten(1)


def generate(network, inputs):
    style = style_of(network, inputs)
    x = unflatten(functional.linear(inputs, *layer(network, "input")))
    for level in reversed(numbered(network, "level{}.modulation.weight")):
        name = f"level{level}"
        x = leaky(modulate(network, name, blocks(network, name, x, style), style))
        x = up(network, f"{name}.up", x) if level else x
    return functional.conv_transpose2d(x, *layer(network, "output"), padding=1)


def judge(network, x, condition):
    """Returns the logits and the readings of the labels."""
    x = leaky(functional.conv2d(x, *layer(network, "input"), padding=1))
    for level in numbered(network, "level{}.down.weight"):
        x = functional.conv2d(x, *layer(network, f"level{level}.down"), stride=2, padding=1)
        x = leaky(blocks(network, f"level{level}", x))
    x = flatten(x)
    embedding = functional.linear(condition, network["output.embedding.weight"])
    logits = functional.linear(x, *layer(network, "output")) + (x * embedding).sum(1, True)
    return logits, functional.linear(x, *layer(network, "labels"))


def edit(network, pictures, condition):
    style = style_of(network, condition)
    x = functional.conv2d(pictures, *layer(network, "input"), padding=1)
    levels, skips = numbered(network, "encoder{}.modulation.weight"), []
    for level in levels:
        if level:
            x = functional.conv2d(x, *layer(network, f"encoder{level}.down"), stride=2, padding=1)
        skips.append(x := leaky(modulate(network, f"encoder{level}", x, style)))
    code = functional.linear(flatten(x), *layer(network, "code"))
    code = leaky(modulate(network, "code", code, style))
    style = torch.cat([code, style], 1)
    x = unflatten(functional.linear(code, *layer(network, "decode")))
    for level in reversed(levels):
        name = f"decoder{level}"
        x = leaky(modulate(network, name, blocks(network, name, x + skips[level], style), style))
        if level == 1:
            flow = up(network, "flow", x)
        x = up(network, f"{name}.up", x) if level else x
    gain, offset = functional.conv_transpose2d(x, *layer(network, "output"), padding=1).chunk(2, 1)
    side = pictures.size(2)
    centres = torch.arange(1 - side, side, 2, device=x.device) / side
    grid = torch.stack([flow[:, 0] + centres, flow[:, 1] + centres[:, None]], 3)
    warped = functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
    return torch.addcmul(offset, warped, 1 + gain)


def augment(x, settings):
    """Recolours, and then shifts and cuts with one gather and one mask."""
    brightness, contrast, saturation, right, down, left, top, width, height = settings.T[..., None]
    rows, channels, side, _ = x.shape
    x = x.permute(0, 2, 3, 1).reshape(rows, -1, channels)
    gain = 1 + contrast
    shared = brightness - contrast * x.mean((1, 2))[:, None] - gain * saturation * x.mean(2)
    x = torch.addcmul(shared[..., None], x, (gain * (1 + saturation))[..., None])
    places = torch.arange(side, device=x.device)
    ys, xs = places - down, places - right
    inside = ((ys >= 0) & (ys < side))[:, :, None] & ((xs >= 0) & (xs < side))[:, None]
    in_lines = (places >= top) & (places < top + height)
    in_columns = (places >= left) & (places < left + width)
    kept = (inside & ~(in_lines[:, :, None] & in_columns[:, None])).view(rows, -1, 1)
    sources = (ys[:, :, None] * side + xs[:, None]).view(rows, -1, 1).long() * kept
    x = x.gather(1, sources.expand(-1, -1, channels)) * kept
    return x.view(rows, side, side, channels).permute(0, 3, 1, 2)
