"""The way back to real units."""

import numpy as np
import pytest

from reportgen import InputError
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.saliency import Saliency
from reportgen.backtest.scale import TargetScale
from reportgen.data.config import read_config
from reportgen.data.windows import read_windows
from tests import toy

SCALE = np.linspace(0.1, 0.5, 40)
BY_WINDOW = {"target_scale": SCALE, "target_offset": 10 * SCALE}
CASES = {
    "log": ({}, {"transform": "log", "offset": 3, "scale": 0.2}, lambda v: np.exp(3 + 0.2 * v)),
    "log1p": ({}, {"transform": "log1p", "scale": 0.3}, lambda v: np.exp(0.3 * v) - 1),
    "by window": (BY_WINDOW, {}, lambda v: SCALE[:, None] * (10 + v)),
    "scale alone": ({"target_scale": SCALE}, {}, lambda v: SCALE[:, None] * v),
    "both": (BY_WINDOW, {"transform": "log"}, lambda v: np.exp(SCALE[:, None] * (10 + v))),
}


@pytest.mark.parametrize(("arrays", "target", "real"), CASES.values(), ids=CASES)
def test_errors_and_slopes_are_in_real_units(arrays, target, real):
    data = toy.windows(40, **arrays)
    results = toy.audit(data=data, config={"target": target}, all_steps=True)
    forecast = toy.Toy().respond(data)
    assert results.need(Accuracy).mae.value == pytest.approx(np.abs(real(forecast) - real(data["target"])).mean(), 1e-4)
    nudged = toy.Toy().respond(data | {"static": data["static"] + 1e-6})
    assert results.need(Saliency).features["tilt"].value == pytest.approx(
        np.abs(real(nudged) - real(forecast)).mean() / 1e-6, 1e-3
    )


def test_scales_stay_with_their_windows_when_some_are_left_out():
    data = toy.windows(4, target_scale=[1, np.nan, 3, 4])
    data["dynamic"][0, 0, 0] = np.inf
    scale = TargetScale(read_config(None).target, read_windows(data))
    assert scale.real(np.ones((3, 1)), np.array([1, 0, 1])).tolist() == [[4], [3], [4]]


@pytest.mark.parametrize(
    ("arrays", "target", "message"),
    [
        ({}, {"transform": "log", "offset": 500}, "remove its transform"),
        ({"target_scale": [1e300] * 3}, {}, "overflows"),
    ],
)
def test_overflow_is_explained(arrays, target, message):
    with pytest.raises(InputError, match=message):
        toy.backtest(toy.windows(3, **arrays), config={"target": target})


@pytest.mark.parametrize(
    ("arrays", "target", "shown"),
    [
        ({}, {"offset": 3, "scale": 2}, ("kW", 5)),
        ({}, {"offset": 3, "scale": 2, "transform": "log"}, ("log kW", 5)),
        (BY_WINDOW, {}, ("scaled units", 1)),
    ],
)
def test_the_axis_of_the_target_s_past_says_what_it_shows(arrays, target, shown):
    _, config = toy.backtest(toy.windows(40, **arrays), config={"target": target | {"unit": "kW", "past": "value"}})
    units = config.units_of("value")
    assert (units.unit, units.real(1.0)) == shown


@pytest.mark.parametrize(("arrays", "target", "real"), CASES.values(), ids=CASES)
def test_the_past_is_scaled_like_the_target_unless_it_has_units_of_its_own(arrays, target, real):
    data = toy.windows(40, **arrays)
    past, own = data["dynamic"][..., 0], {"value": {"offset": 7, "transform": "log1p"}}
    for features, expected in (({}, real(past)), (own, np.exp(7 + past) - 1)):
        backtest, _ = toy.backtest(data, config={"target": target | {"past": "value"}, "features": features})
        np.testing.assert_allclose(backtest.history(slice(None)), expected, 1e-4, 1e-6)


def test_the_results_record_that_each_window_had_its_own_scale():
    results = toy.audit(data=toy.windows(40, **BY_WINDOW), config={"target": {"unit": "kW", "past": "value"}})
    assert results.config.units_of("value").unit == "scaled units"
