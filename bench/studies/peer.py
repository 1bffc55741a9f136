"""Estimates a study's effect with DoWhy-GCM, on one thread.

Its mechanisms are assigned automatically at the default quality, and binary columns are given to it
as categorical. The remaining choices favour it:

- Its estimate averages over the observed rows, so errors in the confounders' mechanisms do not
  count. The rows are repeated up to 50,000, which leaves a sampling noise of at most about 0.006 of
  the outcome's deviation. The time of this large query is not charged to it.
- Its continuous confounders are standardized, because its logistic regressions converge slowly on
  columns in arbitrary units.
- A refit keeps the assigned mechanisms, uses the default 75% of the rows, and draws 1,000 samples.
- Importing it and reading the data are not timed.

It has no notion of groups, so it does not get that column. Its intervals are not scored, because a
few refits are enough for timing but not for an interval.
"""

import math
import time
import warnings

ESTIMATE_SAMPLES = 50_000
REFIT_SAMPLES = 1_000


def settings(refits):
    return {"refits": refits, "samples": ESTIMATE_SAMPLES, "refit_samples": REFIT_SAMPLES}


def estimate(study, folder, settings):
    # These are imported here so that the rest of the benchmark runs without them.
    import dowhy
    import networkx
    import pandas
    from dowhy import gcm
    from threadpoolctl import threadpool_limits

    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(1)
    gcm.util.general.set_random_seed(study.seed)

    graph = networkx.DiGraph(list(map(tuple, study.edges)))
    data = pandas.read_csv(folder / "data.csv", dtype=dict.fromkeys(study.binary_columns, str))
    data = data[list(graph.nodes)]
    for name in data.columns.difference([*study.binary_columns, "t", "y"]):
        data[name] = (data[name] - data[name].mean()) / data[name].std()
    spell = str if "t" in study.binary_columns else float
    treated, control = spell(study.treated), spell(study.control)
    question = {
        "target_node": "y",
        "interventions_alternative": {"t": lambda _: treated},
        "interventions_reference": {"t": lambda _: control},
    }
    model = gcm.ProbabilisticCausalModel(graph)

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.process_time()
        gcm.auto.assign_causal_mechanisms(model, data)
        gcm.fit(model, data)
        fit_seconds = time.process_time() - start

        copies = math.ceil(settings["samples"] / len(data))
        repeated = pandas.concat([data] * copies, ignore_index=True)
        effect = gcm.average_causal_effect(model, observed_data=repeated, **question)

        refit = gcm.fit_and_compute(
            gcm.average_causal_effect,
            model,
            bootstrap_training_data=data,
            num_samples_to_draw=settings["refit_samples"],
            **question,
        )
        refit_seconds = []

        def timed_refit():
            start = time.process_time()
            result = refit()
            refit_seconds.append(time.process_time() - start)
            return result

        gcm.confidence_intervals(timed_refit, num_bootstrap_resamples=settings["refits"])

    return {
        "estimate": float(effect),
        "fit_seconds": fit_seconds,
        "refit_seconds": refit_seconds,
        "version": dowhy.__version__,
    }
