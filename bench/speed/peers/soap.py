"""The optimiser of lib/engine/nn/parameter_group.h, where it runs Adam in eigenbases."""

import torch


def flat(tensor):
    """In the order of the product's memory, where kernels are channels-last."""
    return (tensor.permute(0, 2, 3, 1) if tensor.dim() == 4 else tensor).reshape(-1)


def turn(values, bases):
    for basis in bases:
        values = values.view(len(basis), -1).T @ basis
    return values.view(-1)


class Soap:
    """Has the parts of torch.optim.Adam that Trainer uses."""

    def __init__(self, network, rates, lr, betas, eps):
        self.network, self.rates = network, [lr * rates[name] for name in network]
        self.betas, self.eps, self.state = betas, eps, {}

    def load(self, stored, updates):
        self.updates = int(updates)
        self.bases, self.covariances = (
            [
                [stored[key] for key in stored if key.startswith(f"{kind}/{name}.axis")]
                for name in self.network
            ]
            for kind in ("basis", "covariance")
        )

    @torch.no_grad()
    def step(self):
        self.updates += 1
        leaves, (beta1, beta2) = list(self.network.values()), self.betas
        gradients = [flat(leaf.grad) for leaf in leaves]
        turned = list(map(turn, gradients, self.bases))
        first, second = (
            [flat(self.state[leaf][key]) for leaf in leaves] for key in ("exp_avg", "exp_avg_sq")
        )
        torch._foreach_lerp_(first, turned, 1 - beta1)
        torch._foreach_lerp_(second, torch._foreach_mul(turned, turned), 1 - beta2)
        scales = torch._foreach_div(second, 1 - beta2**self.updates)
        torch._foreach_sqrt_(scales)
        torch._foreach_add_(scales, self.eps)
        factor = min(self.updates / 50, 1) / (1 - beta1**self.updates)
        changes = torch._foreach_div(first, scales)
        for leaf, change, bases, rate in zip(leaves, changes, self.bases, self.rates, strict=True):
            flat(leaf).sub_(turn(change, [basis.T for basis in bases]), alpha=rate * factor)
        if self.updates % 4 == 1:
            self.observe(gradients)
        if self.updates % (4 if self.updates < 100 else 20) == 0:
            self.refine()

    def observe(self, gradients):
        for gradient, covariances in zip(gradients, self.covariances, strict=True):
            before = 1
            for covariance in covariances:
                size = len(covariance)
                lines = gradient.view(before, size, -1).transpose(0, 1).reshape(size, -1)
                covariance.addmm_(lines, lines.T, beta=0.96)
                before *= size

    def refine(self):
        for bases, covariances in zip(self.bases, self.covariances, strict=True):
            for basis, covariance in zip(bases, covariances, strict=True):
                scaled = covariance / (covariance.trace() + 1e-30)
                basis.copy_(torch.linalg.qr(basis.addmm(scaled, basis, beta=1e-6)).Q)
