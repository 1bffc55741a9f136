import numpy as np
import pandas as pd
import pytest

import causalgan

ACTIONS = {"do": {"t": 1}, "against": {"t": 0}}


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """The treatment raises a risk from 0.2 to 0.4 in the young, and to 0.8 in the old."""
    cells = [
        (old, t, y, ill if y else 100 - ill)
        for old, t, ill in [(0, 0, 20), (0, 1, 40), (1, 0, 20), (1, 1, 80)]
        for y in (0, 1)
    ]
    table = pd.DataFrame(cells, columns=["old", "t", "y", "n"])
    edges = [("old", "t"), ("old", "y"), ("t", "y")]
    return causalgan.pretrain(edges, table, counts="n", out=tmp_path_factory.mktemp("trial") / "r")


def test_an_effect_has_its_ratios_and_its_overlap(trial):
    answer = trial.query({"y": 1}, **ACTIONS)
    assert answer.method == "doubly robust"
    assert answer.ratio.value == pytest.approx(0.6 / 0.2, abs=0.01)
    assert answer.odds_ratio.value == pytest.approx(1.5 / 0.25, abs=0.02)
    # This is the usual standard error of a risk ratio's logarithm.
    error = np.sqrt(1 / 120 - 1 / 200 + 1 / 40 - 1 / 200)
    assert answer.ratio.interval == pytest.approx(3 * np.exp([-1.96 * error, 1.96 * error]), 0.04)
    assert answer.overlap["rows"].to_dict() == {"do": 200, "against": 200}
    assert list(answer.balance["covariate"]) == ["old"]


def test_rows_keep_their_index_and_get_their_own_effects(trial):
    people = pd.DataFrame({"old": [1, 0], "note": ["007", None]}, index=["b", "a"])
    rows = trial.query({"y": 1}, rows=people, **ACTIONS).rows
    pd.testing.assert_frame_equal(rows[["old", "note"]], people)
    assert list(rows["effect"]) == pytest.approx([0.6, 0.2], abs=0.04)
    assert ((rows["low"] < [0.6, 0.2]) & (rows["high"] > [0.6, 0.2])).all()
