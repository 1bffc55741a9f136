"""Draws a study's structural equations from its seed.

Confounders x1, x2, ... cause a treatment t and an outcome y. In a study with groups, every node has
a random effect that the rows of a group share. The nodes' random effects are independent of each
other, so they make rows dependent, but they do not confound.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import outcomes

KINDS = ("linear", "linear, groups", "nonlinear", "nonlinear, groups")
INDIVIDUALS = 1_000_000
PILOT_ROWS = 20_000
CURVES = {
    # Without a ceiling, one row of a skewed confounder can hold most of the outcome's variance.
    "square": lambda x: np.minimum(x**2, 9),
    "sine": lambda x: np.sin(2 * x),
    "threshold": lambda x: 1.0 * (x > 0.5),
}


def shared_normal(groups, share, rng):
    """A standard normal value for each row, whose group decides `share` of its variance."""
    common = rng.normal(size=groups.max() + 1)[groups]
    return share**0.5 * common + (1 - share) ** 0.5 * rng.normal(size=len(groups))


def signed(pick, low, high):
    return pick.choice([-1, 1]) * pick.uniform(low, high)


@dataclass(frozen=True)
class Confounder:
    name: str
    shape: str
    group_share: float
    parent: str | None
    parent_weight: float
    skew: float
    threshold: float
    origin: float
    unit: float

    def draw(self, x, groups, rng):
        """Values with a mean near 0 and a deviation near 1, given the earlier confounders x."""
        z = shared_normal(groups, self.group_share, rng)
        if self.parent:
            z = (z + self.parent_weight * x[self.parent]) / np.hypot(1, self.parent_weight)
        if self.shape == "binary":
            return np.where(z > self.threshold, 1.0, -1.0)
        if self.shape == "skewed":
            return np.expm1(self.skew * z - self.skew**2 / 2) / np.expm1(self.skew**2) ** 0.5
        return z

    def recorded(self, values):
        """The values as the study's table has them."""
        return values > 0 if self.shape == "binary" else self.unit * (self.origin + values)


@dataclass(frozen=True)
class Term:
    """A function of some confounders, which enters the equations of both t and y."""

    name: str
    inputs: tuple[str, ...]
    function: Callable

    def __call__(self, x):
        return self.function(*(x[name] for name in self.inputs))


class Model:
    def __init__(self, seed):
        self.seed = seed
        self.kind = KINDS[seed % len(KINDS)]
        self.is_linear = self.kind.startswith("linear")
        self.has_groups = self.kind.endswith("groups")

        pick = self._generator(0)
        self.rows = round(300 * (5000 / 300) ** pick.random())
        self.has_dose = pick.random() < 0.25
        self.treats_groups = self.has_groups and pick.random() < 0.35
        self.groups = self._pick_groups(pick)
        self.confounders = self._pick_confounders(pick)
        pilot = self._draw_confounders(np.arange(PILOT_ROWS), pick)
        self._pick_outcome(pick, pilot)
        self._pick_treatment(pick, pilot)

    def _generator(self, purpose):
        return np.random.default_rng([self.seed, purpose])

    def _pick_groups(self, pick):
        """Each row's group. There are from 40 large sites to many patients with three visits."""
        if not self.has_groups:
            return np.arange(self.rows)
        count = round(40 * (self.rows / 3 / 40) ** pick.random())
        sizes = pick.gamma(5, size=count)
        return np.repeat(
            np.arange(count), 1 + pick.multinomial(self.rows - count, sizes / sizes.sum())
        )

    def _pick_confounders(self, pick):
        confounders = []
        for index in range(pick.integers(2, 5)):
            # A treatment that whole groups get can only be caused by what whole groups have.
            if self.treats_groups and index < 2:
                share = 1
            else:
                share = pick.choice([0, 0.3, 1], p=[0.4, 0.4, 0.2]) if self.has_groups else 0
            causes = [c.name for c in confounders if share < 1 or c.group_share == 1]
            # The first confounder is never binary, so that there is always one to curve.
            shapes = ["normal", "skewed", "binary"] if index else ["normal", "skewed"]
            confounders.append(
                Confounder(
                    name=f"x{index + 1}",
                    shape=str(pick.choice(shapes)),
                    group_share=share,
                    parent=str(pick.choice(causes)) if causes and pick.random() < 0.3 else None,
                    parent_weight=signed(pick, 0.3, 0.7),
                    skew=pick.uniform(0.3, 0.7),
                    threshold=pick.uniform(-0.6, 0.6),
                    origin=pick.uniform(0, 5),
                    unit=10 ** pick.uniform(-0.5, 1.5),
                )
            )
        return confounders

    def _pick_outcome(self, pick, pilot):
        names = [c.name for c in self.confounders]
        self.terms = [Term("line", (name,), np.positive) for name in names]
        self.effect = signed(pick, 0.1, 1)
        self.intercept_deviation = pick.uniform(0.3, 0.8) if self.has_groups else 0
        self.modifier, self.modification, self.slope_deviation, self.bend = names[0], 0, 0, 0
        self.outcome = outcomes.normal(pick)
        if not self.is_linear:
            self._pick_nonlinearities(pick, names)
        weights = [signed(pick, 0.4, 1) for _ in self.terms]
        self.baseline = weighted_sum(self.terms, weights, pilot, pick.uniform(0.8, 1.3))

    def _pick_nonlinearities(self, pick, names):
        curved = modified = multiplied = False
        while not (curved or modified or multiplied):
            curved, modified, multiplied = pick.random(3) < [0.6, 0.5, 0.4]
        if curved:
            smooth = [c.name for c in self.confounders if c.shape != "binary"]
            for name in smooth[: pick.integers(1, 3)]:
                curve = str(pick.choice(list(CURVES)))
                self.terms.append(Term(curve, (name,), CURVES[curve]))
        if multiplied:
            pair = tuple(map(str, pick.choice(names, 2, replace=False)))
            self.terms.append(Term("product", pair, np.multiply))
        if modified:
            self.modifier, self.modification = str(pick.choice(names)), signed(pick, 0.3, 0.8)
        if self.has_groups and pick.random() < 0.3:
            self.slope_deviation = pick.uniform(0.2, 0.4)
        if self.has_dose and pick.random() < 0.5:
            self.bend = signed(pick, 0.15, 0.4)
        self.outcome = outcomes.ALL[pick.integers(len(outcomes.ALL))](pick)

    def _pick_treatment(self, pick, pilot):
        causes = [c.name for c in self.confounders if c.group_share == 1 or not self.treats_groups]
        terms = [term for term in self.terms if set(term.inputs) <= set(causes)]
        self.treatment_causes = causes

        # Most terms push t and y the same way, or most of them opposite ways. Otherwise the biases
        # of the terms would often cancel, and leave little confounding.
        direction, baseline = pick.choice([-1, 1]), self.baseline(pilot)
        slopes = [np.cov(term(pilot), baseline)[0, 1] for term in terms]
        signs = direction * np.sign(slopes) * pick.choice([1, -1], len(terms), p=[0.85, 0.15])
        weights = signs * pick.uniform(0.4, 1, len(terms))
        self.inclination = weighted_sum(terms, weights, pilot, pick.uniform(0.6, 1.2))
        self.treatment_offset = pick.uniform(-0.8, 0.4)
        self.preference_deviation = pick.uniform(0, 0.7) if self.has_groups else 0

        self.treated, self.control = 1, 0
        if self.has_dose:
            doses = self._draw_treatment(pilot, np.arange(PILOT_ROWS), pick)
            levels = [pick.uniform(0.65, 0.85), pick.uniform(0.15, 0.35)]
            self.treated, self.control = np.quantile(doses, levels).round(2).tolist()

    def _draw_confounders(self, groups, rng):
        x = {}
        for confounder in self.confounders:
            x[confounder.name] = confounder.draw(x, groups, rng)
        return x

    def _draw_treatment(self, x, groups, rng):
        score = self.inclination(x) + self.preference_deviation * shared_normal(groups, 1, rng)
        unit = groups if self.treats_groups else np.arange(len(groups))
        if self.has_dose:
            return 10 + 2 * (0.7 * score + rng.normal(size=len(groups))[unit])
        chance = 0.03 + 0.94 * outcomes.sigmoid(self.treatment_offset + score)
        return rng.random(len(groups))[unit] < chance

    def _draw_response(self, x, groups, rng):
        """Returns the rows' outcome scores as a function of their treatment."""
        level = self.baseline(x) + self.intercept_deviation * shared_normal(groups, 1, rng)
        slope = self.effect + self.modification * x[self.modifier]
        slope += self.slope_deviation * shared_normal(groups, 1, rng)

        def score(treatment):
            amount = (treatment - 10) / 4 if self.has_dose else 1.0 * treatment
            return level + slope * amount + self.bend * amount**2

        return score

    def sample(self):
        """The study's columns, without the groups."""
        rng = self._generator(1)
        x = self._draw_confounders(self.groups, rng)
        t = self._draw_treatment(x, self.groups, rng)
        y = self.outcome.draw(self._draw_response(x, self.groups, rng)(t), rng)
        return {**{c.name: c.recorded(x[c.name]) for c in self.confounders}, "t": t, "y": y}

    def truth(self):
        """The population's mean effect. Each individual gets both treatments, in its own group."""
        rng, groups = self._generator(2), np.arange(1 if self.is_linear else INDIVIDUALS)
        score = self._draw_response(self._draw_confounders(groups, rng), groups, rng)
        # In a linear study all individuals have the same effect, so one gives the exact answer.
        effects = self.outcome.mean(score(self.treated)) - self.outcome.mean(score(self.control))
        return float(effects.mean())

    def edges(self):
        return (
            [(c.parent, c.name) for c in self.confounders if c.parent]
            + [(name, "t") for name in self.treatment_causes]
            + [(c.name, "y") for c in self.confounders]
            + [("t", "y")]
        )

    def contents(self):
        """What the study contains, in a few words each."""
        optional = {
            "related confounders": any(c.parent for c in self.confounders),
            "dose": self.has_dose,
            "curved response": self.bend,
            "effect modification": self.modification,
            f"{self.groups.max() + 1} groups": self.has_groups,
            "treated by group": self.treats_groups,
            "random slopes": self.slope_deviation,
        }
        return [
            "+".join(c.shape for c in self.confounders),
            *(term.name for term in self.terms if term.name != "line"),
            *(name for name, is_present in optional.items() if is_present),
            self.outcome.name,
        ]


def weighted_sum(terms, weights, pilot, deviation):
    """Returns a sum of standardized terms that has mean 0 and this deviation on the pilot rows."""
    scaled = [weight / term(pilot).std() for term, weight in zip(terms, weights, strict=True)]

    def raw(x):
        return sum(weight * term(x) for term, weight in zip(terms, scaled, strict=True))

    center, scale = raw(pilot).mean(), deviation / raw(pilot).std()
    return lambda x: scale * (raw(x) - center)
