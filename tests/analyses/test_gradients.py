import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import unscored
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.integrated_gradients.paths import integrate
from reportgen.analyses.overview import Overview
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.spread import Spread
from tests import toy
from tests.toy import Toy, windows


def without_saliency(results):
    return unscored(results, results.need(Saliency).scaled(results.scope))


def test_saliency_does_not_cancel_across_steps(sound):
    saliency = sound.need(Saliency).features
    assert [saliency[name].value for name in ("tilt", "driver", "value", "past_noise")] == pytest.approx(
        [5, 4, 10, 0], rel=1e-5
    )


@pytest.mark.parametrize("baseline", ["mean", "zeros"])
def test_attributions_of_linear_and_square_terms_match_the_closed_form(baseline):
    data, train = windows(), windows(seed=1, static=np.full((200, 2), 0.7))
    results = toy.audit(
        Toy(extra=lambda x: x["static"][:, 1:] ** 2), data, train=train, baseline=baseline, all_steps=True
    )
    start, found = 0.7 * (baseline == "mean"), results.need(IntegratedGradients).scores
    assert found["tilt"].value == pytest.approx(0.5 * np.abs(data["static"][:, 0] - start).mean(), rel=1e-5)
    assert found["static_noise"].value == pytest.approx(np.abs(data["static"][:, 1] ** 2 - start**2).mean(), rel=1e-5)


@given(st.floats(1, 3000), st.floats(0.05, 0.95))
def test_a_steep_step_anywhere_on_the_path_is_found_and_credited_to_its_input(steepness, where):
    step = Toy(recall=0, extra=lambda x: np.tanh(steepness * (x["static"][:, 1:] - where)))
    end = {"static": np.ones((1, 2), "f4"), "dynamic": np.zeros((1, 6, 3), "f4"), "future": np.ones((1, 4, 2), "f4")}
    asked = []

    def ask(inputs, paths):
        asked.extend(paths)
        return step.gradient(inputs, 0 * paths)

    attributions, errors = integrate(ask, {s: 0 * v for s, v in end.items()}, end, 0.03)
    rise = np.tanh(steepness * (1 - where)) + np.tanh(steepness * where)
    np.testing.assert_allclose(attributions["static"][0], [0.5, rise], atol=0.011)
    assert errors[0] == pytest.approx(abs(attributions["static"][0, 1] - rise), abs=1e-4)
    assert len(asked) < 60


def test_an_input_without_a_gradient_is_reported_as_that_and_does_not_spoil_completeness():
    results = toy.audit(Toy(hidden=lambda x: np.round(x["static"][:, 1:].real)))
    assert without_saliency(results) == unscored(results, results.need(IntegratedGradients).scores) == ["static_noise"]
    assert results.need(Importance).by_name()["static_noise"].tier == "high"
    assert results.finding("ig-complete").status == "pass"


def test_waterfalls_add_up(sound):
    for waterfall in sound.need(IntegratedGradients).waterfalls:
        assert waterfall.start + sum(waterfall.attributions.values()) == pytest.approx(
            waterfall.forecast, abs=0.03 * sound.need(Spread).within
        )
        assert waterfall.forecast == sound.need(Overview).examples[waterfall.example].forecast[waterfall.step - 1]


def test_partial_dependence_has_the_planted_slopes_in_real_units():
    results = toy.audit(config=toy.CONFIG | {"features": {"tilt": {"offset": 3, "scale": 2}}})
    curves = results.need(PartialDependence).curves
    slopes = {curve.grid.driver: np.polyfit(curve.grid.values, curve.forecast, 1)[0] for curve in curves}
    assert set(slopes) == {"value", "tilt", "driver", "marker"}
    np.testing.assert_allclose(slopes["tilt"], 10 * 0.5 / 2 * toy.SIGNS, rtol=1e-4)
    np.testing.assert_allclose(slopes["value"], 10, rtol=0.02)


@pytest.mark.parametrize("count", [5, 200, 256, 700])
def test_pairs_cover_every_window_and_the_steps_evenly(count):
    rows, steps = toy.start(data=windows(count), windows=None).experiment.pairs
    assert len(set(zip(rows, steps, strict=True))) == len(rows) >= min(512, count * toy.HORIZON)
    assert set(rows) == set(range(count))
    assert np.ptp(np.bincount(steps)) <= 1


def test_a_constant_look_up_input_stays_put():
    data = windows()
    data["static"][:, 1] = 3
    results = toy.audit(Toy(hidden=lambda x: np.round(x["static"][:, 1:].real)), data, baseline="zeros")
    assert without_saliency(results) == ["static_noise"]
    assert results.finding("ig-complete").status == "pass"
