"""Ratios between the entries of a contest, and the table."""

import statistics

from .contests import PAIR


def spread(values):
    """The interquartile range, as a share of the median."""
    if len(values) < 2:
        return 0.0
    low, middle, high = statistics.quantiles(values, method="inclusive")
    return (high - low) / middle


def add_ratios(results):
    """An entry's ratio is its time over the first's, in the same round; the median of those."""
    for entries in results.values():
        first = next(iter(entries.values()))
        for entry in entries.values():
            ratios = [a / b for a, b in zip(entry["rounds"], first["rounds"], strict=True)]
            entry |= {"spread": spread(entry["rounds"]), "ratio": statistics.median(ratios)}
            if PAIR in entries and entry is not entries[PAIR] and entry is not first:
                pairs = zip(entries[PAIR]["rounds"], entry["rounds"], strict=True)
                entry["share_of_pair"] = statistics.median(a / b for a, b in pairs)
            if entry.get("operations"):
                entry["gflops"] = entry["operations"] / entry["seconds"] / 1e9
    sgemm = max((entry["gflops"] for entry in results.get("sgemm", {}).values()), default=None)
    for name, entries in results.items():
        if sgemm and name.startswith("CausalGAN"):
            operations = entries["causalgan"]["operations"]
            for entry in entries.values():
                entry["sgemm_share"] = operations / entry["seconds"] / 1e9 / sgemm


def remarks(contest, entry):
    if contest == "sgemm":
        yield f"{entry['gflops']:.0f} GFLOP/s"
    if contest == "packing":
        yield f"{1 / entry['seconds']:.0f} images/s"
    if contest == "data":
        yield f"waits {entry['waiting']:.2%} for data, {entry['own_mb']:.0f} MB not mapped"
    if contest.startswith("scaling"):
        yield f"{1 / entry['ratio']:.2f} x as fast"
    if "share_of_pair" in entry:
        yield f"{entry['share_of_pair']:.0%} of {PAIR}"
    if "sgemm_share" in entry:
        yield f"{entry['sgemm_share']:.0%} of sgemm"
    if "error" in entry:
        yield f"differs by {entry['error']:.0e}"


def table(results):
    lines = [f"{'':26}{'ms':>9}{'spread':>8}{'ratio':>8}{'peak MB':>9}"]
    for contest, entries in results.items():
        lines.append(contest)
        for name, entry in entries.items():
            peak = f"{entry['peak_mb']:.0f}" if "peak_mb" in entry else ""
            lines.append(
                f"  {name:24}{1000 * entry['seconds']:9.3f}{entry['spread']:8.0%}"
                f"{entry['ratio']:8.2f}{peak:>9}  {'; '.join(remarks(contest, entry))}".rstrip()
            )
    lines += ["", "ratio: time over that of the first entry above it; spread: interquartile range"]
    return "\n".join(lines)
