"""The editor, whose losses lib/editor/objective.h states, for labels that are all binary."""

import torch
from torch.nn import functional
from torch.nn.functional import softplus

from .gans import ImageTrainer
from .modulated import squared_slopes
from .modulated_networks import augment, edit, judge
from .networks import label_losses
from .trainer import gradients_of


def soft_sign(x, corner):
    return (x / corner).clamp(-1, 1)


def roughness_gradient(change):
    down, across = (soft_sign(change.diff(dim=d), 0.05) for d in (2, 3))
    return -functional.pad(down, (0, 0, 1, 1)).diff(dim=2) - functional.pad(across, (1, 1)).diff()


class Editor(ImageTrainer):
    def gradients(self, networks, moments, original, *inputs, penalty=0):
        targets, old, new, new_targets, changed, there, back, usual, settings = inputs
        editor, discriminator = networks["editor"], networks["judge"]
        rows, per_value = len(original), 1 / original.numel()
        size_weight = self.model["size_weight"] * per_value

        real = augment(original, settings).requires_grad_(bool(penalty))
        real_logits, real_readings = judge(discriminator, real, old)
        output = edit(editor, original, there)
        # The product takes its gradients straight through the finishing of an edit.
        with torch.no_grad():
            change = output - original
            edited = (original + change**3 / (change.square() + 0.05**2)).clamp(-1, 1)
        edited = edited.detach().requires_grad_()
        logits, readings = judge(discriminator, augment(edited, settings), new)
        loss = ((softplus(-real_logits) + softplus(logits)) * usual).mean()
        if penalty:
            loss = loss + penalty * squared_slopes(real_logits, real).mean()
        else:
            loss = loss + 4 * label_losses(real_readings, targets).mean()
        (of_judge,) = gradients_of(loss, discriminator, retain_graph=True)

        expected = real_readings.detach().sigmoid()
        goals = expected.lerp(new_targets[:, 0], changed)
        weights = torch.where(changed > 0, 1, 2 * usual)
        own = (softplus(-logits) * (0.1 + 0.9 * usual)).sum()
        own = own + label_losses(readings, torch.stack([goals, weights], 1)).sum()
        (by_edited,) = torch.autograd.grad(own / rows, edited)

        leaves = list(editor.values())
        returned = edit(editor, edited, back)
        by_returned = soft_sign(returned.detach().clamp(-1, 1) - original, 0.01) * 4 * size_weight
        by_return, *of_return = torch.autograd.grad(returned, [edited, *leaves], by_returned)
        with torch.no_grad():
            clamped = output.clamp(-1, 1)
            change = clamped - original
            by_edited = by_edited + soft_sign(change, 0.01) * size_weight + 0.25 * by_return
            by_edited = by_edited + roughness_gradient(change) * (0.5 * per_value)
            by_output = by_edited * (by_edited * (output - clamped) >= 0)
            weighted = targets[:, 0] * targets[:, 1]
            found = torch.cat([(expected * weighted).mean(0), (targets[:, 0] * weighted).mean(0)])
        of_edit = torch.autograd.grad(output, leaves, by_output)
        of_editor = [a + b for a, b in zip(of_edit, of_return, strict=True)]
        return {"editor": of_editor, "judge": of_judge}, moments.lerp(found, 0.005)

    def with_penalty(self, *arguments):
        return self.gradients(*arguments, penalty=self.model["penalty_weight"])

    def step(self, number, *inputs):
        kind = self.with_penalty if number % 4 == 0 else self.gradients
        gradients, moments = self.call(kind, self.steering, *inputs)
        self.steering.copy_(moments)
        self.update(**gradients)


make = Editor
