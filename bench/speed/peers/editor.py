"""The editor, whose losses lib/image/editor/objective.h states, for labels that are all binary."""

import torch
from torch.nn import functional
from torch.nn.functional import softplus

from .gans import ImageTrainer
from .modulated import squared_slopes
from .modulated_networks import augment, edit, judge
from .networks import as_images, label_losses
from .trainer import gradients_of


def soft_sign(x, corner):
    return (x / corner).clamp(-1, 1)


def roughness_gradient(change):
    down, across = (soft_sign(change.diff(dim=d), 0.05) for d in (2, 3))
    return -functional.pad(down, (0, 0, 1, 1)).diff(dim=2) - functional.pad(across, (1, 1)).diff()


class Editor(ImageTrainer):
    def prepare(self, step):
        original, targets, examples, *rest = super().prepare(step)
        return [original, targets, as_images(examples), *rest]

    def gradients(self, networks, moments, original, *inputs, penalty=0):
        targets, examples, of_examples, new, _, new_targets, changed, there, back = inputs[:-2]
        usual, settings = inputs[-2:]
        editor, discriminator = networks["editor"], networks["judge"]
        rows, per_value = len(original), 1 / original.numel()

        real = augment(examples, settings).requires_grad_(bool(penalty))
        real_logits, _ = judge(discriminator, real, of_examples)
        unedited_logits, real_readings = judge(discriminator, augment(original, settings), new)
        output = edit(editor, original, there)
        # The product takes its gradients straight through the finishing of an edit.
        with torch.no_grad():
            change = output - original
            edited = (original + change**3 / (change.square() + 0.05**2)).clamp(-1, 1)
        edited = edited.detach().requires_grad_()
        logits, readings = judge(discriminator, augment(edited, settings), new)
        fakes = (2 * softplus(logits) + softplus(unedited_logits)) / 3
        loss = ((softplus(-real_logits) + fakes) * usual).mean()
        loss = loss + 4 * label_losses(real_readings, targets).mean()
        if penalty:
            loss = loss + penalty * squared_slopes(real_logits, real).mean()
        (of_judge,) = gradients_of(loss, discriminator, retain_graph=True)

        expected = real_readings.detach().sigmoid()
        goals = expected.lerp(new_targets[:, 0], changed)
        weights = torch.where(changed > 0, 1 - 0.85 * usual, 0.3 * usual)
        own = (softplus(-logits) * (0.1 + 0.9 * usual)).sum()
        own = own + label_losses(readings, torch.stack([goals, weights], 1)).sum()
        (by_edited,) = torch.autograd.grad(own / rows, edited)

        returned = edit(editor, edited.detach(), back)
        with torch.no_grad():
            by_returned = soft_sign(returned.clamp(-1, 1) - original, 0.01) * (20 * per_value)
            clamped = output.clamp(-1, 1)
            change = clamped - original
            size_weight = self.model["size_weight"] * per_value
            by_edited = by_edited + soft_sign(change, 0.01) * size_weight
            by_edited = by_edited + roughness_gradient(change) * (0.5 * per_value)
            by_output = by_edited * (by_edited * (output - clamped) >= 0)
            weighted = targets[:, 0] * targets[:, 1]
            found = torch.cat([(expected * weighted).mean(0), (targets[:, 0] * weighted).mean(0)])
        of_editor = torch.autograd.grad(
            [output, returned], list(editor.values()), [by_output, by_returned]
        )
        return {"editor": of_editor, "judge": of_judge}, moments.lerp(found, 0.005)

    def with_penalty(self, *arguments):
        return self.gradients(*arguments, penalty=self.model["penalty_weight"])

    def step(self, number, *inputs):
        kind = self.with_penalty if number % 4 == 0 else self.gradients
        gradients, moments = self.call(kind, self.steering, *inputs)
        self.steering.copy_(moments)
        self.update(**gradients)


make = Editor
