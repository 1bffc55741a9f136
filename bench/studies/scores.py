"""Sums up both sides' results on a set of studies, and holds them against the targets."""

from dataclasses import dataclass
from statistics import fmean, median

LEAST_COVERAGE = 0.9
LARGEST_WIDTH_RATIO = 1.5
LEAST_SPEEDUP = 10


@dataclass(frozen=True)
class Scores:
    """A score is None where no study gives it."""

    coverage: float | None
    regression_coverage: float | None
    median_width: float | None
    largest_width: float | None
    compared: int
    our_error: float | None
    peer_error: float | None
    our_seconds: float | None
    peer_fit_seconds: float | None
    peer_refit_seconds: float | None
    peer_seconds: float | None


def succeeded(result):
    return result is not None and "error" not in result


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


def width(interval):
    return interval[1] - interval[0]


def summary(function, values):
    values = list(values)
    return function(values) if values else None


def root_mean_square(values):
    return fmean(value**2 for value in values) ** 0.5


def score(studies, ours, peer):
    """`ours` and `peer` map seeds to results. A study on which we fail counts as not covered."""
    tried = [(s, ours[s.seed]) for s in studies if s.seed in ours]
    we_have = [s for s in studies if succeeded(ours.get(s.seed))]
    peer_has = [s for s in studies if succeeded(peer.get(s.seed))]
    both = [s for s in we_have if succeeded(peer.get(s.seed))]
    if both:
        our_studies = peer_studies = both
    else:
        our_studies, peer_studies = we_have, peer_has
    ratios = [
        width(ours[s.seed]["interval"]) / width(s.regression) for s in we_have if s.regression
    ]

    def error(results, chosen):
        errors = ((results[s.seed]["estimate"] - s.truth) / s.outcome_deviation for s in chosen)
        return summary(root_mean_square, errors)

    def extrapolated(seed):
        return peer[seed]["fit_seconds"] + ours[seed]["refits"] * fmean(peer[seed]["refit_seconds"])

    peer_results = [peer[s.seed] for s in peer_studies]
    return Scores(
        coverage=summary(
            fmean, (succeeded(r) and covers(r["interval"], s.truth) for s, r in tried)
        ),
        regression_coverage=summary(
            fmean, (covers(s.regression, s.truth) for s in studies if s.regression)
        ),
        median_width=summary(median, ratios),
        largest_width=summary(max, ratios),
        compared=len(both),
        our_error=error(ours, our_studies),
        peer_error=error(peer, peer_studies),
        our_seconds=summary(fmean, (ours[s.seed]["seconds"] for s in our_studies)),
        peer_fit_seconds=summary(fmean, (r["fit_seconds"] for r in peer_results)),
        peer_refit_seconds=summary(fmean, (fmean(r["refit_seconds"]) for r in peer_results)),
        peer_seconds=summary(fmean, (extrapolated(s.seed) for s in both)),
    )


def targets(scores):
    """Each target's text, its measured value and whether it is met; or None for both."""
    error_ratio = scores.our_error / scores.peer_error if scores.compared else None
    speedup = scores.peer_seconds / scores.our_seconds if scores.compared else None

    def at_least(name, value, bound):
        return f"{name} is at least {bound}", value, None if value is None else value >= bound

    def at_most(name, value, bound):
        return f"{name} is at most {bound}", value, None if value is None else value <= bound

    return [
        at_least("Coverage", scores.coverage, LEAST_COVERAGE),
        at_most("The largest width ratio", scores.largest_width, LARGEST_WIDTH_RATIO),
        at_most("Our error over DoWhy's", error_ratio, 1),
        at_least("DoWhy's extrapolated time over ours", speedup, LEAST_SPEEDUP),
    ]
