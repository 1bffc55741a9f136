"""The distributions of an outcome, given a score that sums up its causes.

A score has a deviation of about 1. Each distribution states its mean, so the true effect is a
difference of means and carries none of the outcome's own noise.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Outcome:
    name: str
    mean: Callable  # mean(score)
    draw: Callable  # draw(score, rng)
    kind: str = "continuous"


def sigmoid(x):
    return 0.5 + 0.5 * np.tanh(x / 2)


def rate(score):
    """A log link. It levels off far out, since exp(x * x) of a skewed x has no finite mean."""
    return np.exp(3 * np.tanh(score / 6))


def additive(name, pick, noise):
    """The score plus noise(score, rng), which has a mean of 0, in arbitrary units."""
    deviation, origin, unit = pick.uniform(0.6, 1.5), pick.uniform(-3, 10), 10 ** pick.uniform(0, 2)

    def mean(score):
        return unit * (origin + score)

    return Outcome(name, mean, lambda s, rng: mean(s) + unit * deviation * noise(s, rng))


def normal(pick):
    return additive("normal noise", pick, lambda s, rng: rng.normal(size=len(s)))


def heteroscedastic(pick):
    slope = pick.choice([-1, 1]) * pick.uniform(0.5, 1)

    def noise(score, rng):
        return np.exp(slope * np.tanh(score)) * rng.normal(size=len(score))

    return additive("heteroscedastic noise", pick, noise)


def skewed(pick):
    shape = pick.uniform(1, 3)
    return additive(
        "skewed noise", pick, lambda s, rng: (rng.gamma(shape, size=len(s)) - shape) / shape**0.5
    )


def heavy_tailed(pick):
    freedom = pick.uniform(3, 6)
    scale = (1 - 2 / freedom) ** 0.5
    return additive("t noise", pick, lambda s, rng: scale * rng.standard_t(freedom, len(s)))


def log_link(pick):
    unit, spread = 10 ** pick.uniform(0, 3), pick.uniform(0.3, 0.7)

    def draw(score, rng):
        return unit * rate(score) * rng.lognormal(-(spread**2) / 2, spread, len(score))

    return Outcome("log link", lambda score: unit * rate(score), draw)


def zero_inflated(pick):
    amount, offset = log_link(pick), pick.uniform(-1, 1)

    def share(score):
        return sigmoid(offset + 0.7 * score)

    def draw(score, rng):
        return (rng.random(len(score)) < share(score)) * amount.draw(score, rng)

    return Outcome("zero-inflated", lambda score: share(score) * amount.mean(score), draw)


def count(pick):
    """A negative binomial count, which ranges from clearly overdispersed to nearly Poisson."""
    base, shape = 10 ** pick.uniform(0, 1.2), 10 ** pick.uniform(0.3, 1.7)

    def draw(score, rng):
        return rng.poisson(base * rate(score) * rng.gamma(shape, 1 / shape, len(score)))

    return Outcome("count outcome", lambda score: base * rate(score), draw, "count")


def binary(pick):
    offset = pick.uniform(-1.2, 0.5)

    def mean(score):
        return sigmoid(offset + score)

    return Outcome("binary outcome", mean, lambda s, rng: rng.random(len(s)) < mean(s), "binary")


ALL = (normal, heteroscedastic, skewed, heavy_tailed, log_link, zero_inflated, count, binary)
