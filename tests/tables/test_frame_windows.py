import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from reportgen.data.windows import read_windows

DAYS = pd.date_range("2024-01-01", periods=30)
FRAME = pd.DataFrame({"day": DAYS, "sales": np.arange(30), "price": -np.arange(30.0)})
USUAL = {"time": "day", "target": "sales", "past": "price", "lookback": 4, "horizon": 2}


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 3))
def test_windows_are_those_of_a_plain_loop(seed, lookback, horizon):
    rng = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product([["a", "b"], DAYS], names=["shop", "day"])
    whole = pd.DataFrame(rng.normal(size=(60, 3)).astype("f4"), rows, ["sales", "price", "offer"])
    whole = whole.assign(area=np.repeat([3, 5], 30))
    whole.iloc[rng.choice(60, 2), 1] = np.nan
    frame = whole.drop(rows[rng.choice(60, 2)]).sample(frac=1, random_state=seed)
    roles = {"target": "sales", "past": ["price"], "future": "offer", "static": "area", "series": "shop"}
    data = reportgen.windows(frame, **roles, lookback=lookback, horizon=horizon)

    wanted = []
    for shop, own in frame.reindex(rows).groupby("shop"):
        values = own.to_numpy()
        for start in range(lookback, 31 - horizon):
            past, ahead = values[start - lookback : start], values[start : start + horizon]
            if not np.isnan(past[:, :2]).any() and not np.isnan(ahead[:, 0]).any():
                wanted.append((shop, DAYS[start].to_numpy(), past[-1, 3:], past[:, :2], ahead[:, 2:3], ahead[:, :1]))
    for key, values in zip(
        ("series", "time", "static", "dynamic", "future", "target"), zip(*wanted, strict=True), strict=True
    ):
        np.testing.assert_array_equal(data[key], values)
    assert read_windows(data).names == {"static": ("area",), "dynamic": ("sales", "price"), "future": ("offer",)}


@pytest.mark.parametrize(
    ("frame", "time"),
    [
        (FRAME.set_index("day"), "day"),
        (FRAME.set_index("day"), None),
        (FRAME.set_index("day", drop=False), "day"),
        (FRAME.set_index("day").rename_axis(None), "index"),
        (FRAME.set_index("day").to_period("D"), None),
        (FRAME.convert_dtypes(dtype_backend="pyarrow"), "day"),
        (FRAME.astype(object).set_axis([7] * 30), "day"),
        (FRAME.astype("category"), ["day"]),
        (FRAME.rename(columns={"day": 0}), 0),
    ],
    ids=range(9),
)
def test_forms_of_a_frame(frame, time):
    before = frame.copy()
    np.testing.assert_equal(reportgen.windows(frame, **USUAL | {"time": time}), reportgen.windows(FRAME, **USUAL))
    pd.testing.assert_frame_equal(frame, before)


def test_times_are_the_frames_own():
    ends = pd.date_range("2020", periods=30, freq="ME")
    np.testing.assert_array_equal(reportgen.windows(FRAME.assign(day=ends), **USUAL)["time"], ends[4:-1])
    np.testing.assert_array_equal(reportgen.windows(FRAME, **USUAL | {"time": "index"})["time"], range(4, 29))


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME.assign(price="low"), {}, "holds text, such as 'low'"),
        (pd.concat([FRAME, FRAME[:1].assign(sales=9)]), {}, "apart with series"),
        (FRAME, {"time": None}, "index is not the time"),
        (FRAME, {"lookback": 29}, "Shorten lookback"),
        (FRAME, {"lookback": 0}, "lookback is 0"),
        (FRAME, {"horizon": 2.5}, "whole number"),
        (FRAME, {"future": "sales"}, "not known ahead"),
        (FRAME["sales"], {}, "is a Series"),
    ],
    ids=range(8),
)
def test_mistakes_are_named_by_their_keywords(frame, options, message):
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.windows(frame, **USUAL | options)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (USUAL | {"futur": "price"}, "windows.* 'futur'. Did you mean 'future'"),
        (USUAL | {"unit": "kW"}, "unexpected keyword argument 'unit'"),
        (USUAL | {"options": None}, "unexpected keyword argument 'options'"),
        ({"target": "sales", "lookback": 4}, "missing .* 'horizon'"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, message):
    with pytest.raises(TypeError, match=message):
        reportgen.windows(FRAME, **keywords)


@pytest.mark.parametrize("name", ["fit", "windows"])
def test_help_describes_every_parameter_and_its_example_runs(name):
    function = getattr(reportgen, name)
    assert re.findall(r"^(\w+) : ", function.__doc__, re.MULTILINE) == list(inspect.signature(function).parameters)
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(function.__doc__, {}, name, None, 0))
    assert outcome.attempted
    assert not outcome.failed
