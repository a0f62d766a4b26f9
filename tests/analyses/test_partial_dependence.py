import json

import numpy as np
import pytest

from reportgen.analyses.importance import Importance
from reportgen.analyses.outputs import Outputs
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.models.adapter import Layout, ModelAdapter
from reportgen.output.json_keys import to_json
from tests import sound, toy
from tests.output.reading import words

RNG = np.random.default_rng(0)
NORMAL = {"dynamic": RNG.normal(size=(600, 4, 1)), "future": RNG.normal(size=(600, 3, 3)), "future_names": list("abc")}


def audit(function, data=NORMAL, horizon=3, **options):
    return toy.audit(sound.adapter(function, horizon), data, **options)


def curve(results, name):
    found = next(own for own in results.need(PartialDependence).curves if own.grid.driver == name)
    return found.grid, found.forecast.mean(axis=1)


def shapes(results):
    return {own.grid.driver: own.shape for own in results.need(PartialDependence).curves if own.shape}


@pytest.mark.parametrize(
    ("function", "shape", "said"),
    [
        (np.exp, "rises", "rises with it"),
        (lambda x: -np.tanh(x), "falls", "falls as it rises"),
        (np.square, "valley", "rises with both low and high values"),
        (lambda x: -np.abs(x - 1), "peak", "falls with both low and high values"),
        (lambda x: np.sin(2 * x), "wavy", "turns more than once"),
    ],
)
def test_a_curve_reaches_the_extremes_in_real_units_and_its_shape_is_said(function, shape, said):
    config = {"features": {"a": {"offset": 15, "scale": 5}}, "target": {"scale": 2}}
    results = audit(lambda _, x: function(x[..., 0]), config=config)
    grid, forecast = curve(results, "a")
    np.testing.assert_allclose(forecast, 2 * function((grid.values - 15) / 5), atol=1e-4)
    assert grid.values[0] < 2 < 28 < grid.values[-1]
    assert grid.shares.sum() == pytest.approx(1)
    assert shapes(results) == {"a": shape}
    assert said in words(results)


def test_a_past_is_never_set_to_values_beyond_those_seen():
    seen = []
    data = {"dynamic": np.random.default_rng(0).gamma(1, size=(100, 4, 1))}
    results = audit(lambda past, _: seen.append(past.copy()) or past.mean(axis=1), data, 1)
    assert min(past.min() for past in seen) >= data["dynamic"].astype("f4").min() - 1e-6
    np.testing.assert_allclose(curve(results, "dynamic_0")[1], curve(results, "dynamic_0")[0].values, atol=1e-5)


@pytest.mark.parametrize(("scale", "dated"), [(1, True), (1.4, True), (1, False)])
def test_a_clock_gives_the_daily_shape_and_a_flag_reshapes_it(scale, dated):
    hour = np.arange(24 * 30)
    angle, working = hour * np.pi / 12, 1.0 * (hour // 24 % 7 < 5)
    future = {"s": scale * np.sin(angle) + (scale - 1), "c": scale * np.cos(angle), "working": working}
    data = sound.take(sound.cut(np.zeros(len(hour)), future, 4, 6, hours=1), without=[] if dated else ["time"])

    def model(_, x):
        return x[..., 1] / scale + (x[..., 2] - 5 / 7) * 3 * (x[..., 0] - (scale - 1)) / scale

    results = audit(model, data, 6, config={"step": "1h", "groups": {"clock": ["s", "c"]}})
    two_way = results.need(PartialDependence).two_way
    assert (two_way.along.kind, len(two_way.along.values)) == ("hour" if dated else "cycle", 24)
    np.testing.assert_allclose(np.diff(two_way.forecast, axis=0)[0], 3 * np.sin(angle[:24]), atol=1e-4)
    assert shapes(results) == {"clock": "places", "working": "flat"}
    assert ("+3.00 where clock is 06:00" in words(results)) == dated
    assert "depends on clock" in words(results)


def test_a_category_is_set_one_member_at_a_time():
    data = NORMAL | {
        "future": np.eye(3)[RNG.integers(3, size=(600, 3))],
        "future_names": ["sky=sun", "sky=fog", "sky=rain"],
    }
    results = audit(lambda _, x: x @ [5, 1, -2], data, config={"groups": {"sky": data["future_names"]}})
    np.testing.assert_allclose(curve(results, "sky")[1], [5, 1, -2])
    assert "highest for sun and lowest for rain" in words(results)
    assert [driver.name for driver in results.need(Importance).ranked()] == ["sky", "dynamic_0"]


@pytest.mark.parametrize(("off", "on"), [(0, 1), (-0.14, 7.0)])
def test_a_rare_flag_has_its_effect_when_on(off, on):
    future = NORMAL["future"].copy()
    future[:, :, 2] = np.where(np.random.default_rng(1).random((600, 3)) < 0.01, on, off)
    results = audit(lambda _, x: x[..., 0] - 5 * (x[..., 2] > 0.5), NORMAL | {"future": future})
    assert [f["effect_when_on"] for f in json.loads(to_json(results))["features"]] == [
        None,
        None,
        None,
        pytest.approx(-5),
    ]
    assert "but then lowers the forecast by 5.00" in words(results)


def test_only_the_pair_that_multiplies_interacts():
    results = audit(lambda past, x: x[..., 0] * x[..., 1] + x[..., 2] ** 2 + past[:, -1])
    first, *others = results.need(PartialDependence).interactions
    assert set(first.pair) == {"a", "b"}
    assert first.strength == pytest.approx(4 / np.pi, rel=0.2)  # the mean of |Δa × Δb|
    assert max(other.strength for other in others) < 1e-5
    assert "act on their own" in words(audit(lambda _, x: x.sum(axis=2)))


def test_a_change_of_sign_along_the_horizon_is_said(sound):
    (found,) = (own for own in sound.need(PartialDependence).curves if own.reversal)
    assert (found.grid.driver, found.reversal.up_step) == ("tilt", 1)
    assert found.reversal.down_step in {3, 4}  # which tie
    assert "The same inputs drive every forecast step" not in words(sound)


def test_series_of_different_sizes_get_one_curve_about_their_own_means():
    sizes = np.repeat([1, 100, 10_000], 200)[:, None, None]
    data = {"dynamic": sizes * (10 + NORMAL["dynamic"]), "series": sizes.ravel()}
    grid, forecast = curve(audit(lambda past, _: past.mean(axis=1), data, 1), "dynamic_0")
    assert grid.relative
    assert np.corrcoef(grid.values, forecast)[0, 1] > 0.999


def test_a_private_curve_stops_short_of_any_single_windows_value():
    future = NORMAL["future"].copy()
    future[3:6, :, 0] = 77
    results = audit(lambda _, x: x[..., 0], NORMAL | {"future": future}, config={"include_windows": False})
    assert curve(results, "a")[0].values.max() < 5


def test_the_prediction_interval_has_its_width_its_loss_and_its_own_drivers():
    def quantiles(_, x):
        return x[..., :1] + np.abs(x[..., 1:2]) * [-1, 0, 2]

    levels, x = (0.1, 0.5, 0.9), NORMAL["future"]
    results = toy.audit(sound.adapter(quantiles, 3, levels), NORMAL | {"target": x[..., 0]})
    found = json.loads(to_json(results))["range"]
    assert found["width"] == pytest.approx(3 * np.abs(x[..., 1]).mean(), rel=1e-5)
    assert found["pinball"] == pytest.approx((0.1 + 0.2) / 3 * np.abs(x[..., 1]).mean(), rel=1e-5)
    assert [driver["name"] for driver in found["drivers"] if driver["effect"] > 1e-5] == ["b"]


def test_a_constant_width_has_no_driver(sound):
    assert "no input changes that" in words(sound)


def test_each_output_has_its_error_and_its_drivers():
    x = NORMAL["future"]
    adapter = ModelAdapter(toy.Toy().model, Layout(3, (), 2), lambda inputs: inputs["future"][:, :, None, :2] + [0, 9])
    results = toy.audit(adapter, NORMAL | {"target": x[..., :2] + [0.25, 0]})
    assert [(round(own.mae, 4), own.drivers[0].name) for own in results.need(Outputs).outputs] == [
        (0.25, "a"),
        (9, "b"),
    ]
    assert "For output 1, a constant has less error" in words(results)


@pytest.mark.parametrize("planted", [True, False])
def test_a_period_of_unusual_attention_is_named_and_an_even_one_is_not(planted):
    data = toy.windows(400, time=np.datetime64("2030-01-01") + np.arange(400))
    marked = np.where(planted & (np.arange(400) // 16 == 10), 0, np.random.default_rng(0).integers(3, 6, size=400))
    data["dynamic"][:, :, 1] = np.eye(6)[marked]
    said = "unusually in 1 period: 10 June 2030 to 25 June 2030" if planted else "In no short period did"
    assert said in words(toy.audit(data=data))


def test_a_measurement_given_as_known_ahead_earns_a_reminder():
    assert "Was a really known ahead?" in words(audit(lambda _, x: x[..., 0]))
    assert "really known ahead" not in words(audit(lambda past, _: past[:, -3:, 0]))


def test_the_largest_series_does_not_decide_the_direction():
    sizes = np.repeat([1] * 9 + [1000], 60)
    data = NORMAL | {"static": sizes[:, None], "series": np.arange(600) // 60}

    def forecast(x):
        size = x["static"][:, None]
        return (size * (5 + np.where(size > 1, 1, -1) * x["future"][..., :1]))[..., None]

    assert shapes(toy.audit(ModelAdapter(toy.Toy().model, Layout(3), forecast), data))["a"] == "falls"


def test_a_brief_flag_is_set_briefly_and_its_past_steps_stay():
    """A promotion adds 30, and takes 40 off the next step. The future also covers the past."""
    offers = 1.0 * (np.arange(600)[:, None] + np.arange(10)) % 7 == 0
    data = {"dynamic": NORMAL["dynamic"], "future": offers[..., None], "future_names": ["offer"]}
    results = audit(lambda _, x: 30 * x[:, 4:, 0] - 40 * x[:, 3:-1, 0], data, 6)
    assert (
        np.diff(curve(results, "offer")[1])
        == pytest.approx(results.need(PartialDependence).flags["offer"].effect)
        == 30
    )


def test_a_clock_among_the_past_inputs_is_read_at_the_forecast_steps():
    month = np.arange(240)
    clock = np.stack([np.sin(month * np.pi / 6), np.cos(month * np.pi / 6)], axis=1)
    data = {
        "dynamic": clock[month[:, None] - [2, 1]],
        "time": np.datetime64("2001-01") + month,
        "dynamic_names": ["sin", "cos"],
    }
    results = audit(
        lambda past, _: past[:, -1, :1], data, 1, config={"step": "1mo", "groups": {"year": ["sin", "cos"]}}
    )
    assert "highest in May and lowest in November" in words(results)
