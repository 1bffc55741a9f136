"""CausalGAN and CausalBEGAN, whose losses lib/gan/causal_gan.h and causal_began.h state.

As in the product, a step has one generator pass, and no frozen network computes a weight gradient.
"""

import torch
from torch.nn import functional

from .networks import as_images, decode, encode, generate, label_losses
from .trainer import Trainer, gradients_of


def scale_gradient(x, factor):
    view = x.view_as(x)
    view.register_hook(lambda gradient: gradient * factor)
    return view


def label_loss(labeler, images, targets):
    return label_losses(encode(labeler, images), targets).mean()


class ImageTrainer(Trainer):
    def prepare(self, step):
        pictures, _mirrored, *rest = self.term(step, 0, "real")
        # The product leaves an empty tensor in the place of each input that this model lacks.
        inputs = [as_images(pictures), *rest, *self.term(step, 0, "generated")]
        return [x for x in inputs if x.numel()]


class CausalGan(ImageTrainer):
    def gradients(self, networks, real, targets, inputs, wanted, natural, anti_weight, penalty=0):
        generator, discriminator = networks["generator"], networks["discriminator"]
        labeler, anti_labeler = networks["labeler"], networks["anti_labeler"]
        fake = generate(generator, inputs)
        logits = encode(discriminator, fake)
        judges = (
            functional.softplus(-encode(discriminator, real)).mean()
            + (functional.softplus(logits) * natural).mean() / (1 - self.model["altered_share"])
            + label_loss(labeler, real, targets)
        )
        if penalty:
            (slope,) = torch.autograd.grad(logits.sum(), fake, create_graph=True)
            judges = judges + penalty * slope.square().sum() / len(fake)
        of_judges = gradients_of(judges, discriminator, labeler, retain_graph=True)
        others = (
            functional.softplus(-logits).mean()
            + self.model["labeler_weight"] * label_loss(labeler, fake, wanted)
            + label_loss(anti_labeler, scale_gradient(fake, -anti_weight), wanted)
        )
        names = ("discriminator", "labeler", "generator", "anti_labeler")
        return dict(
            zip(names, of_judges + gradients_of(others, generator, anti_labeler), strict=True)
        )

    def with_penalty(self, *arguments):
        return self.gradients(*arguments, penalty=self.model["penalty_weight"])

    def step(self, number, *inputs):
        self.update(**self.call(self.with_penalty if number % 4 == 0 else self.gradients, *inputs))


class CausalBegan(ImageTrainer):
    def reconstruction_errors(self, network, images, targets):
        code = torch.cat([encode(network, images, "encoder."), 6 * targets[:, 0] - 3], 1)
        output = decode(network, code, "decoder.", lambda x: functional.leaky_relu_(x, 0.2))
        return (output - images).abs().mean((1, 2, 3))

    def noisy_label_losses(self, labeler, images, targets, noise):
        scale = self.model["labeler_noise"] * 3**0.5 / 128
        noisy = images.add(noise.permute(0, 3, 1, 2) - 127.5, alpha=scale)
        return label_losses(encode(labeler, noisy), targets)

    def gradients(
        self, networks, real, targets, real_noise, inputs, wanted, natural, twins, noise, margins
    ):
        generator, discriminator = networks["generator"], networks["discriminator"]
        labeler = networks["labeler"]
        real_error = self.reconstruction_errors(discriminator, real, targets).mean()
        real_loss = self.noisy_label_losses(labeler, real, targets, real_noise).mean()
        on_reals = gradients_of(real_error + real_loss, discriminator, labeler)

        with torch.no_grad():
            twin = generate(generator, twins)
        fake = generate(generator, inputs)
        # The judges learn next to nothing from altered rows, but the generator learns from all.
        judged = (natural[:, 0] / (1 - self.model["altered_share"])).clamp_min(2**-30)
        shown = scale_gradient(fake, 1 / judged.view(-1, 1, 1, 1))
        errors = self.reconstruction_errors(discriminator, shown, wanted)
        read = scale_gradient(shown, margins[2] * self.model["labeler_weight"])
        losses = self.noisy_label_losses(labeler, read, wanted, noise)
        fake_error, fake_loss = errors.mean(), losses.mean()
        variety = (fake - twin).abs().mean((1, 2, 3)).clamp_max(self.model["variety_limit"]).mean()
        loss = ((errors + losses) * judged).mean() - self.model["variety_weight"] * variety
        *on_fakes, of_generator = gradients_of(loss, discriminator, labeler, generator)

        gradients = {"generator": of_generator}
        for i, name in enumerate(("discriminator", "labeler")):
            pairs = zip(on_reals[i], on_fakes[i], strict=True)
            gradients[name] = [a.addcmul(b, margins[i], value=-1) for a, b in pairs]
        (ratio1, rate1), (ratio2, rate2), (ratio3, rate3) = self.model["margins"]
        with torch.no_grad():
            b1, b2 = ratio1 * real_error - fake_error, ratio2 * real_loss - fake_loss
            moves = [rate1 * b1, rate2 * b2, rate3 * (ratio3 * b1.relu() - b2.relu())]
            return gradients, (margins + torch.stack(moves)).clamp(0, 1)

    def step(self, _number, *inputs):
        gradients, margins = self.call(self.gradients, *inputs, self.steering)
        self.steering.copy_(margins)
        self.update(**gradients)


def make(flags):
    return (CausalBegan if flags.task == "began" else CausalGan)(flags)
