"""The default model, whose losses lib/image/gan/modulated/modulated_gan.h states."""

import torch
from torch.nn.functional import huber_loss, softplus

from .gans import ImageTrainer
from .modulated_networks import augment, generate, judge
from .networks import label_losses
from .trainer import gradients_of


def settings_of(draws, probability):
    return draws[:, 0] * (draws[:, 1] < probability)


def squared_slopes(logits, images):
    (slope,) = torch.autograd.grad(logits.sum(), images, create_graph=True)
    return slope.square().sum((1, 2, 3))[:, None]


def distances_of(residuals, artefact_weight):
    tints = residuals - residuals.mean(1, keepdim=True)
    total = (residuals.square() + 2 * artefact_weight * tints.square()).sum((1, 2, 3))
    for dimension in (2, 3):
        steps = residuals.diff(dim=dimension)
        rounded = huber_loss(steps, torch.zeros_like(steps), reduction="none")
        total = total + 2 * artefact_weight * rounded.sum((1, 2, 3))
    (slopes,) = torch.autograd.grad(total.sum(), residuals, retain_graph=True)
    excess = (slopes.square().mean((1, 2, 3)).sqrt() / 4).clamp_min(1)
    return total / excess / residuals[0].numel()


class ModulatedGan(ImageTrainer):
    steps = (4, 5, 6)
    cycle = (4, 5, 6, 5)  # Odd steps alter the labels of some rows.

    def gradients(self, networks, steering, *inputs, penalty=0, alters=False):
        real, targets, real_labels, real_draws, noise, wanted, natural = inputs[:7]
        labels, draws, guide_inputs, guided, margins = inputs[7:]
        generator, discriminator = networks["generator"], networks["discriminator"]
        probability, log_factor, passes = steering

        real = augment(real, settings_of(real_draws, probability)).requires_grad_(bool(penalty))
        real_logits, real_readings = judge(discriminator, real, real_labels)
        drawn = generate(generator, noise)
        fake = augment(drawn, settings_of(draws, probability * natural))
        logits, readings = judge(discriminator, fake, labels)
        shown = natural / natural.sum()
        loss = softplus(-real_logits).mean() + (softplus(logits) * shown).sum()
        if penalty:
            slopes = squared_slopes(real_logits, real).mean()
            slopes = slopes + (squared_slopes(logits, fake) * shown).sum()
            extra = penalty * log_factor.exp() * slopes
        else:
            extra = label_losses(real_readings, targets).mean()
        (of_discriminator,) = gradients_of(loss + extra, discriminator, retain_graph=True)

        own = (softplus(-logits) * (1 - guided)).sum()
        if alters:
            altered = slice(self.model["altered_every"] - 1, None, self.model["altered_every"])
            with torch.no_grad():
                parts = generate(generator, guide_inputs[altered].flatten(0, 1)).unflatten(
                    0, (-1, 3)
                )
                guides = (parts[:, 0] + parts[:, 2] - parts[:, 1]).clamp(-1, 1)
            distances = distances_of(drawn[altered] - guides, self.model["artefact_weight"])
            own = own + self.model["guide_weight"] * (distances * guided[altered, 0]).sum()
            misread = label_losses(readings - margins, wanted) * (1 - natural[:, 0])
            own = own + self.model["labeler_weight"] * misread.sum()
        (of_generator,) = gradients_of(own / len(fake), generator)

        with torch.no_grad():
            passes = (passes + len(real) / self.model["rows"]).clamp_max(30)
            limit = (passes - 10).relu() * self.model["most_augmentation"] / 20
            restraint = (probability + log_factor / 5 + 2e-3 * (0.95 - loss)).relu()
            probability = restraint.minimum(limit)
            log_factor = (5 * (restraint - probability)).clamp_max(3.5)
        gradients = {"generator": of_generator, "discriminator": of_discriminator}
        return gradients, torch.stack([probability, log_factor, passes])

    def with_penalty(self, *arguments):
        return self.gradients(*arguments, penalty=self.model["penalty_weight"])

    def with_altered_rows(self, *arguments):
        return self.gradients(*arguments, alters=self.model["altered_every"] > 0)

    def step(self, number, *inputs):
        kinds = {4: self.with_penalty, 5: self.with_altered_rows, 6: self.gradients}
        gradients, steering = self.call(kinds[number], self.steering, *inputs)
        self.steering.copy_(steering)
        self.update(**gradients)


make = ModulatedGan
