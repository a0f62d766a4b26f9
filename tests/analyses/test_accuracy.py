import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reportgen import InputError
from reportgen.analyses.accuracy import Accuracy, ridge
from reportgen.analyses.calibration import Calibration
from reportgen.analyses.drift import Drift
from reportgen.analyses.overview import Overview
from tests import toy
from tests.toy import Toy, windows


def accuracy_of(**options):
    return toy.audit(**options).need(Accuracy)


def shares_below(model, data):
    return [seen.value for seen in toy.audit(model, data).need(Calibration).coverage.below]


def test_accuracy_uses_every_window_in_real_units():
    data = windows(400, series=np.repeat(["north", "south"], 200))
    data["target"][200:] += 1
    errors = 10 * (Toy().respond(data) - data["target"])
    accuracy = accuracy_of(data=data, config=toy.CONFIG, windows=40)
    assert (accuracy.mae.value, accuracy.mse, accuracy.bias.value) == pytest.approx(
        (np.abs(errors).mean(), (errors**2).mean(), errors.mean()), rel=1e-5
    )
    np.testing.assert_allclose(accuracy.by_step, np.abs(errors).mean(axis=0), rtol=1e-5)
    assert [(row.name, row.windows) for row in accuracy.worst_series] == [("south", 200), ("north", 200)]
    assert accuracy.worst_series[0].bias == pytest.approx(errors[200:].mean(), rel=1e-5)


def test_simple_baselines_match_their_definitions():
    data, train = windows(), windows(seed=1)
    found = accuracy_of(data=data, train=train, config={"target": {"past": "value", "season": 3}})
    past = data["dynamic"][:, :, 0]
    expected = {
        "step-mean": train["target"].mean(axis=0),
        "persistence": past[:, -1:],
        "seasonal": past[:, [-3, -2, -1, -3]],
    }
    maes = {baseline.name: baseline.mae.value for baseline in found.baselines}
    for name, forecast in expected.items():
        assert maes[name] == pytest.approx(np.abs(forecast - data["target"]).mean(), rel=1e-5)
    assert not found.cross_fitted


@pytest.mark.parametrize("with_train", [True, False])
def test_ridge_recovers_a_linear_target_and_only_from_the_inputs_it_may_see(with_train):
    data, train = windows(), windows(seed=1)
    for part in (data, train):
        part["target"] = part["future"][:, :, 0] + 2 * part["dynamic"][:, :1, 0]  # the oldest step
    maes = {b.name: b.mae.value for b in accuracy_of(data=data, train=train if with_train else None).baselines}
    assert maes["ridge"] < (1e-3 if with_train else 0.1)  # the first fit has fewer windows than inputs
    assert maes["step-ridge"] == pytest.approx(2 * np.sqrt(2 / np.pi), rel=0.2)


def test_cross_fitting_cannot_memorise_noise():
    data = windows(60, target=np.random.default_rng(5).normal(size=(60, 4)))
    assert all(b.mae.value > 0.95 * np.abs(data["target"]).mean() for b in accuracy_of(data=data).baselines)


def test_examples_are_the_median_and_the_worst_window_with_their_dates():
    data = windows(time=np.datetime64("2030-01-01") + np.arange(200))
    data["target"][7] += 5
    data["static"][2, 0] = np.nan
    typical, worst = toy.audit(data=data).need(Overview).examples
    assert (worst.number, worst.time) == (8, "2030-01-08 00:00")
    assert typical.mae == pytest.approx(
        np.nanmedian(np.abs(Toy().respond(data) - data["target"]).mean(axis=1)), rel=1e-4
    )


def test_calibration_counts_actuals_below_each_quantile():
    below = shares_below(Toy(quantiles=(0.1, 0.5, 0.9), band=2 * toy.NOISE), windows(2000))
    np.testing.assert_allclose(below, stats.norm.cdf(2 * stats.norm.ppf([0.1, 0.5, 0.9])), atol=0.015)


def test_drift_is_in_training_deviations():
    train = windows()
    train["static"] = 2 * train["static"]
    data = windows(static=train["static"] + [3, 0])
    tilt, noise, *_ = toy.audit(data=data, train=train).need(Drift).features
    assert (tilt.distance, noise.distance) == pytest.approx((3 / train["static"][:, 0].std(), 0), rel=1e-4)


def test_a_model_that_returns_nan_is_refused():
    with pytest.raises(InputError, match="NaN or infinity for 200 windows"):
        toy.audit(Toy(tilt=np.nan))


def test_ties_at_a_floor_of_zero_do_not_spoil_coverage():
    class Floored(Toy):
        def forecast(self, inputs, *ablating):
            return super().forecast(inputs, *ablating).clip(0)

    data = windows(2000)
    below = shares_below(Floored(quantiles=(0.1, 0.5, 0.9)), data | {"target": data["target"].clip(0)})
    np.testing.assert_allclose(below, [0.1, 0.5, 0.9], atol=0.015)


@pytest.mark.parametrize("shape", [(40, 5), (20, 50)])
def test_ridge_agrees_with_scikit_learn(shape, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (0.1,))
    x, y = (np.random.default_rng(0).normal(3, 2, size) for size in (shape, (shape[0], 3)))
    theirs = make_pipeline(StandardScaler(), Ridge(0.1 * len(x))).fit(x, y)
    np.testing.assert_allclose(ridge._ridge(x, y)(x + 1), theirs.predict(x + 1))
