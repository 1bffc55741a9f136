"""Runs one side on the studies that it has not done yet, and keeps its results as JSON lines."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed

from .study import study_folder


def read_results(path):
    """The newest result for each seed. A line that an interruption cut short is skipped."""
    results = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        try:
            result = json.loads(line)
        except json.JSONDecodeError:
            continue
        results[result["seed"]] = result
    return results


def attempt(estimate, study, folder, settings):
    """A failure becomes a result too, so that the report shows it and the other studies go on."""
    try:
        result = estimate(study, folder, settings)
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    return {"seed": study.seed, **result, "settings": settings}


def pending(path, studies, settings):
    """The studies that have no result with these settings, or a failed one."""
    done = {
        seed
        for seed, result in read_results(path).items()
        if result["settings"] == settings and "error" not in result
    }
    return [study for study in studies if study.seed not in done]


def run_side(path, estimate, settings, studies, jobs):
    # Each study has a process to itself while it runs, so its CPU time is its own.
    pool = ProcessPoolExecutor(jobs)
    try:
        futures = [
            pool.submit(attempt, estimate, study, study_folder(path.parent, study.seed), settings)
            for study in studies
        ]
        for number, future in enumerate(as_completed(futures), 1):
            result = future.result()
            append(path, result)
            progress = f"{path.stem} {number}/{len(studies)}, seed {result['seed']}"
            print(f"{progress}: {result.get('error', 'done')}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)


def append(path, result):
    is_cut_short = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a") as file:
        file.write("\n" * is_cut_short + json.dumps(result) + "\n")
