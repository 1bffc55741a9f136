"""The correct regression for a linear study, whose interval is the yardstick for ours."""

from statistics import NormalDist

import numpy as np


def t_quantile(freedom):
    """Student's 97.5% point, by a series that is within 1e-5 from 30 degrees of freedom on."""
    z = NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return sum(term / freedom**power for power, term in enumerate(terms))


def regression_interval(columns, groups, contrast):
    """The 95% interval of least squares for the effect of raising t by `contrast`.

    With groups it is cluster-robust, with the usual correction for small samples (CR1) and one
    degree of freedom fewer than there are groups.
    """
    y = columns["y"]
    confounders = [values for name, values in columns.items() if name not in ("t", "y")]
    design = np.column_stack([columns["t"], np.ones(len(y)), *confounders])
    rows, size = design.shape
    solver = np.linalg.pinv(design)
    coefficients = solver @ y
    residuals = y - design @ coefficients
    if groups is None:
        freedom = rows - size
        variance = (residuals @ residuals) / freedom * (solver[0] @ solver[0])
    else:
        influences = np.bincount(groups, solver[0] * residuals)
        freedom = len(influences) - 1
        variance = (influences @ influences) * (freedom + 1) / freedom * (rows - 1) / (rows - size)
    margin = t_quantile(freedom) * variance**0.5
    return [float(contrast * (coefficients[0] + side * margin)) for side in (-1, 1)]
