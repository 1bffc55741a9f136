import numpy as np
import pandas as pd
import pytest

import causalgan

QUICK = {"steps": 10, "replicates": 0}
ROWS = 120

COLUMNS = {
    "wet grass": pd.Series([True, False]),
    "a, b": pd.Series(["x, y", 'say "hi"', "=1+1", "-minus"]),
    "a": pd.Series([-1, 1], dtype="int8"),
    "a=b": pd.Series(["yes", "no"]),
    "größe é": pd.Series(pd.Categorical(["L", "S", "M"], ["S", "M", "L", "XL"], ordered=True)),
    "=dose": pd.Series(np.linspace(0, 1, 60), dtype="float32"),
    "count": pd.Series(range(60), dtype="uint8"),
    "stars": pd.Series([1.0, 2.0, 5.0]),
    "nullable": pd.Series([True, False], dtype="boolean"),
    "text": pd.Series(["007", "12"], dtype="string"),
    "region": pd.Series(["NA", "EU"], dtype="category"),
    "site": pd.Series(range(30), dtype="category"),
    "band": pd.Series(pd.cut([1, 5, 9], [0, 3, 6, 10])),
    "day": pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02"])),
    7: pd.Series([0, 1]),
}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            name: values.iloc[rng.permutation(ROWS) % len(values)].reset_index(drop=True)
            for name, values in COLUMNS.items()
        }
    )
    edges = [("wet grass", name) for name in frame.columns[1:]]
    out = tmp_path_factory.mktemp("awkward") / "run"
    return frame, causalgan.train(edges, frame, out=out, **QUICK)


def test_names_types_and_levels_come_back(awkward):
    frame, trained = awkward
    for run in (trained, causalgan.load(trained)):
        drawn = run.sample(2000).labels
        pd.testing.assert_series_equal(drawn.dtypes, frame.dtypes)
        for name in frame.columns.drop(["=dose", "count"]):
            assert set(drawn[name]) == set(frame[name]), name


@pytest.mark.parametrize("name", COLUMNS)
def test_each_column_can_be_set_and_asked_about(awkward, name):
    frame, run = awkward
    for value in frame[name].iloc[:4]:
        assert (run.sample(3, do={name: value}).labels[name] == value).all()
        target, expected = (name, value) if name == "=dose" else ({name: value}, 1)
        assert run.query(target, do={name: value}).value == pytest.approx(expected)


def test_a_null_action_returns_the_rows_as_they_were(awkward):
    frame, run = awkward
    rows = frame[frame["wet grass"]]
    pd.testing.assert_frame_equal(run.counterfactual({"wet grass": True}, rows).labels, rows)


def test_a_shift_widens_a_type_that_cannot_hold_the_value(awkward):
    _, run = awkward
    assert run.sample(50, do={"count": "-=100"}).labels["count"].max() < 0
    assert (run.sample(2, do={"count": 2.5}).labels["count"] == 2.5).all()


def test_missing_values_make_the_round_trip():
    frame = pd.DataFrame(
        {
            "flag": pd.array([True, None, False] * 30, dtype="boolean"),
            "size": pd.Categorical(["S", None, "L"] * 30),
            "stars": [1, np.nan, 3] * 30,
            "mixed": [True, None, False] * 30,
        },
        index=range(100, 190),
    )
    edges = [("flag", "size"), ("flag", "stars"), ("flag", "mixed")]
    with pytest.raises(causalgan.InputError, match=r'DataFrame, row iloc\[1\]: column "flag"'):
        causalgan.train(edges, frame)
    causalgan.train(edges, frame, missing="level", out="r", **QUICK)
    run = causalgan.load("r")
    assert run.describe().rows == 90
    drawn = run.sample(500).labels
    pd.testing.assert_series_equal(drawn.dtypes, frame.dtypes)
    assert drawn.isna().mean().between(0.25, 0.42).all()
    assert set(drawn["mixed"]) == {True, False, None}
    assert run.sample(4, do={"flag": None}).labels["flag"].isna().all()
    modelled = causalgan.train(edges, frame, missing="model", **QUICK).sample(50).labels
    assert modelled.notna().all(axis=None) and modelled["flag"].dtype == "boolean"


def test_one_column_with_spaces():
    frame = pd.DataFrame({"hair colour": ["dark brown", "light red"] * 20})
    drawn = causalgan.train(["hair colour"], frame, **QUICK).sample(99).labels
    assert set(drawn["hair colour"]) == {"dark brown", "light red"}


def test_a_run_from_files_gives_numbers_and_categories(tmp_path):
    (tmp_path / "t.csv").write_text("a,code,n\n" + "yes,007,1\nno,12,2\n" * 20)
    drawn = causalgan.pretrain("a -> code; a -> n", "t.csv", **QUICK).sample(99).labels
    assert [str(dtype) for dtype in drawn.dtypes] == ["int64", "category", "int64"]
    assert set(drawn["code"]) == {"007", "12"}
