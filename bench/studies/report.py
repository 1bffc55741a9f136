"""Prints the results as Markdown."""

from .model import KINDS
from .scores import covers, score, succeeded, targets, width

# Each column has a heading, a field of Scores and a format.
COLUMNS = (
    ("our coverage", "coverage", ".1%"),
    ("regression's coverage", "regression_coverage", ".1%"),
    ("median width ratio", "median_width", ".2f"),
    ("largest width ratio", "largest_width", ".2f"),
    ("compared", "compared", "d"),
    ("our error", "our_error", ".4f"),
    ("DoWhy's error", "peer_error", ".4f"),
    ("our seconds", "our_seconds", ".2f"),
    ("DoWhy's first fit", "peer_fit_seconds", ".2f"),
    ("DoWhy's refit", "peer_refit_seconds", ".3f"),
    ("DoWhy's seconds, extrapolated", "peer_seconds", ".1f"),
)
LEGEND = """\
A width ratio is our interval's width over the correct regression's, on a linear study. Errors are
root mean squares, in standard deviations of the outcome. Times are mean CPU seconds for a study.
Errors and times are over the compared studies, which both sides have; if there are none, they are
over each side's own. DoWhy's total is extrapolated, not measured: it is its first fit plus its mean
refit times our number of refits.
"""


def cell(value, style):
    return "-" if value is None else format(value, style)


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()


def study_row(study, ours, peer):
    row = [study.seed, study.kind, ", ".join(study.contents), study.rows, f"{study.truth:.4g}"]
    if succeeded(ours):
        interval = ours["interval"]
        row += [
            f"{ours['estimate']:.4g}",
            f"{interval[0]:.4g} to {interval[1]:.4g}",
            "yes" if covers(interval, study.truth) else "NO",
            f"{width(interval) / width(study.regression):.2f}" if study.regression else "-",
        ]
    else:
        row += ["failed" if ours else "-", "-", "-", "-"]
    return [*row, f"{peer['estimate']:.4g}" if succeeded(peer) else "failed" if peer else "-"]


def print_studies(studies, ours, peer):
    headings = ["seed", "kind", "contains", "rows", "truth", "estimate", "interval", "covers"]
    rows = [study_row(s, ours.get(s.seed), peer.get(s.seed)) for s in studies]
    print_table([*headings, "width ratio", "DoWhy"], rows)


def print_kinds(studies, ours, peer):
    sets = {kind: [s for s in studies if s.kind == kind] for kind in KINDS} | {"all": studies}
    rows = []
    for name, chosen in sets.items():
        scores = score(chosen, ours, peer)
        cells = [cell(getattr(scores, field), style) for _, field, style in COLUMNS]
        rows.append([name, len(chosen), *cells])
    print_table(["kind", "studies", *(heading for heading, _, _ in COLUMNS)], rows)
    print(LEGEND)


def print_notes(studies, ours, peer):
    def listed(results, key):
        return ", ".join(map(str, sorted({result[key] for result in results}))) or "-"

    our_done, peer_done = ([r for r in side.values() if succeeded(r)] for side in (ours, peer))
    builds = listed((result["settings"] for result in our_done), "build")
    print(f"- Seeds: {studies[0].seed} to {studies[-1].seed}.")
    print(f"- Ours: {len(our_done)} done; refits {listed(our_done, 'refits')}; build {builds}.")
    print(f"- DoWhy: {len(peer_done)} done; version {listed(peer_done, 'version')}.")
    if bare := sum(result["refits"] == 0 for result in our_done):
        print(f"- {bare} of our answers had no interval, and count as +- 1.96 standard errors.")
    for name, side in (("Ours", ours), ("DoWhy", peer)):
        for seed, result in side.items():
            if not succeeded(result):
                print(f"- {name} failed on seed {seed}: {result['error']}")
    print()


def report(studies, ours, peer, verbose):
    """Returns False if a measured target is missed, or if we failed on a study."""
    ours, peer = ({s.seed: r[s.seed] for s in studies if s.seed in r} for r in (ours, peer))
    if verbose:
        print_studies(studies, ours, peer)
    print_kinds(studies, ours, peer)
    print_notes(studies, ours, peer)
    checks = targets(score(studies, ours, peer))
    verdicts = {True: "met", False: "MISSED", None: "not measured"}
    print_table(
        ["target", "value", "verdict"],
        [[text, cell(value, ".3f"), verdicts[is_met]] for text, value, is_met in checks],
    )
    return all(is_met is not False for *_, is_met in checks) and all(map(succeeded, ours.values()))
