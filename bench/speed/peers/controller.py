"""The paper's controller. lib/scm/mechanisms/objective.h states its losses."""

import torch
from torch.nn import functional

from .trainer import Trainer, gradients_of


def mlp(network, names, x):
    for weight, bias in names[:-1]:
        x = functional.leaky_relu(functional.linear(x, network[weight], network[bias]), 0.2)
    weight, bias = names[-1]
    return functional.linear(x, network[weight], network.get(bias))


def layer_names(network, prefix):
    count = sum(name.startswith(f"{prefix}layer") and name.endswith("weight") for name in network)
    return [(f"{prefix}layer{i}.weight", f"{prefix}layer{i}.bias") for i in range(count)]


class Controller(Trainer):
    def __init__(self, flags):
        super().__init__(flags)
        self.critic_names = layer_names(self.networks["critic"], "")
        self.nodes = [
            (layer_names(self.networks["controller"], node["name"] + "."), node["parents"])
            for node in self.model["nodes"]
        ]

    def score(self, networks, features):
        return mlp(networks["critic"], self.critic_names, features)

    def critic_gradients(self, networks, real, fake, mixing):
        between = fake.lerp(real, mixing).requires_grad_()
        total = self.score(networks, between).sum()
        (slope,) = torch.autograd.grad(total, between, create_graph=True)
        excess = slope.norm(dim=1) - 1
        of_fakes, of_reals = self.score(networks, torch.cat([fake, real])).chunk(2)
        loss = (of_fakes - of_reals).sum() + self.model["penalty_weight"] * excess.square().sum()
        return gradients_of(loss / len(real), networks["critic"])[0]

    def prepare(self, step):
        phases = [self.term(step, phase, "real") for phase in range(self.model["phases"])]
        paired_noise, values, mixing = zip(*phases, strict=True)
        return paired_noise, values, mixing, *self.term(step, len(phases) - 1, "generated")

    def generate(self, networks, noise):
        columns = []
        own_noise = noise.split(self.model["soft_noise"], 1)
        for own, (names, parents) in zip(own_noise, self.nodes, strict=True):
            inputs = torch.cat([own] + [columns[p] for p in parents], 1)
            columns.append(mlp(networks["controller"], names, inputs).sigmoid())
        return torch.cat(columns, 1)

    @torch.no_grad()
    def draw(self, networks, noise):
        return self.generate(networks, noise)

    def mechanism_gradients(self, networks, noise):
        loss = -self.score(networks, self.generate(networks, noise)).mean()
        return gradients_of(loss, networks["controller"])[0]

    def step(self, _number, paired_noise, values, mixing, noise):
        # The mechanisms rest until the last update, so one pass draws the fakes for all.
        fakes = self.call(self.draw, torch.cat(paired_noise)).clone().chunk(len(values))
        *first, last = zip(values, fakes, mixing, strict=True)
        for batch in first:
            self.update(critic=self.call(self.critic_gradients, *batch))
        controller = self.call(self.mechanism_gradients, noise)
        self.update(controller=controller, critic=self.call(self.critic_gradients, *last))


def make(flags):
    return Controller(flags)
