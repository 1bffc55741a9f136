"""A private update of CausalGAN's discriminator and labeler, in Opacus.

A real row is clipped over both networks together, and a generated one over the discriminator.
"""

import warnings

import opacus
import torch
from opacus.grad_sample import (
    GradSampleModuleFastGradientClipping,
    compute_conv_grad_sample,
    register_grad_sampler,
    wrap_model,
)
from opacus.optimizers import DPOptimizer
from torch import nn
from torch.nn import functional

from .networks import as_images, count, generate, label_losses, layer
from .trainer import Trainer

CLIP = 1.0


@register_grad_sampler(nn.Conv2d)
def sample_convolution(layer, activations, backprops):
    """Opacus's own misreads an input that is channels-last."""
    return compute_conv_grad_sample(layer, [activations[0].contiguous()], backprops)


class Encoder(nn.Module):
    """Opacus needs modules. This one's parameters share the memory of `network`'s."""

    def __init__(self, network):
        super().__init__()
        self.levels = count(network, "down")
        for name in [f"down{i}" for i in range(self.levels)] + ["output"]:
            weight, bias = layer(network, name)
            outputs, inputs = weight.shape[:2]
            is_linear = weight.dim() == 2
            module = (
                nn.Linear(inputs, outputs) if is_linear else nn.Conv2d(inputs, outputs, 4, 2, 1)
            )
            module.weight, module.bias = nn.Parameter(weight.data), nn.Parameter(bias.data)
            self.add_module(name, module)

    def forward(self, x):
        *convolutions, output = self.children()
        for convolution in convolutions:
            x = functional.leaky_relu(convolution(x), 0.2)
        return output(x.permute(0, 2, 3, 1).flatten(1))


class Judges(nn.ModuleDict):
    def forward(self, images):
        return torch.cat([judge(images) for judge in self.values()], 1)


class Clipper:
    def __init__(self, networks, mode):
        self.judges = Judges({name: Encoder(network) for name, network in networks.items()})
        self.is_ghost = mode == "ghost"
        if self.is_ghost:
            self.module = GradSampleModuleFastGradientClipping(
                self.judges, loss_reduction="sum", max_grad_norm=CLIP
            )
            return
        self.module = wrap_model(self.judges, mode, loss_reduction="sum")
        self.optimizer = DPOptimizer(
            torch.optim.SGD(self.judges.parameters()),
            noise_multiplier=0,
            max_grad_norm=CLIP,
            expected_batch_size=None,
            loss_reduction="sum",
        )

    def sums(self, images, losses_of):
        """By network.parameter."""
        if not self.is_ghost:
            self.optimizer.zero_grad(set_to_none=True)
        losses = losses_of(self.module(images))
        if self.is_ghost:
            losses.sum().backward(retain_graph=True)
            self.judges.zero_grad()
            self.module.disable_hooks()
            (self.module.get_clipping_coef() * losses).sum().backward()
            self.module.enable_hooks()
            return {name: leaf.grad for name, leaf in self.judges.named_parameters()}
        losses.sum().backward()
        self.optimizer.clip_and_accumulate()
        return {name: leaf.summed_grad for name, leaf in self.judges.named_parameters()}


class PrivateJudges(Trainer):
    def __init__(self, flags):
        warnings.filterwarnings("ignore", "Full backward hook is firing")
        super().__init__(flags)
        self.judges = {name: self.networks[name] for name in ("discriminator", "labeler")}
        self.of_reals = Clipper(self.judges, self.mode)
        self.of_fakes = Clipper({"discriminator": self.judges["discriminator"]}, self.mode)
        self.noise = 0

    def prepare(self, step):
        pictures, _mirrored, targets = self.term(step, 0, "real")
        return as_images(pictures), targets, self.term(step, 0, "generated")[0]

    def facts(self):
        facts = super().facts()  # the trace has no noise
        self.noise = 1
        return facts | {"version": f"Opacus {opacus.__version__}"}

    def step(self, _number, real, targets, inputs):
        with torch.no_grad():  # in pieces that stay in a CPU's cache, as the product's do
            pieces = inputs.split(32 if self.device.type == "cpu" else len(inputs))
            fake = torch.cat([generate(self.networks["generator"], piece) for piece in pieces])
        sums = self.of_reals.sums(
            real, lambda out: functional.softplus(-out[:, 0]) + label_losses(out[:, 1:], targets)
        )
        for name, more in self.of_fakes.sums(
            fake, lambda out: functional.softplus(out[:, 0])
        ).items():
            sums[name] += more
        for total in sums.values():
            total.add_(torch.randn_like(total), alpha=self.noise * CLIP).div_(len(inputs))
        self.update(
            **{
                group: [sums[f"{group}.{name}"] for name in network]
                for group, network in self.judges.items()
            }
        )


make = PrivateJudges
