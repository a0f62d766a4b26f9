"""Windows with NaN among their inputs."""

from dataclasses import replace

import numpy as np
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.failures import Failures
from reportgen.analyses.importance import Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.shapley import Shapley
from reportgen.data.windows import read_windows
from reportgen.errors import InputError
from reportgen.workflows.verify import mismatched_numbers, mismatched_sources, recompute
from tests import toy
from tests.output.reading import words

NAN = np.nan
GAPS = np.arange(200) % 4 == 0


def gapped(seed=0):
    data = toy.windows(seed=seed)
    data["target"] = 2 * data["future"][..., 0] + 0.1 * data["future"][..., 1]
    data["future"][GAPS, :, 0] = NAN
    return data


def tolerant(static, dynamic, future):
    return np.nan_to_num(2 * future[..., 0], nan=3)


def propagating(static, dynamic, future):
    return 2 * future[..., 0]


def refusing(static, dynamic, future):
    return np.asarray_chkfinite(2 * future[..., 0])


def test_readers_get_stand_ins_and_the_model_gets_the_gaps():
    past = np.array([[NAN, 1, NAN, 2], [NAN] * 4, [7, 8, 9, NAN], [NAN] * 4, [5, 5, 5, 5]], "f4")
    windows = read_windows({"dynamic": past, "series": list("aabcb")})
    assert windows.inputs["dynamic"][..., 0].tolist() == [[1, 1, 1, 2], [2] * 4, [7, 8, 9, 9], [5] * 4, [5] * 4]
    np.testing.assert_array_equal(windows.as_given(slice(None))["dynamic"][..., 0], past)
    assert np.isnan(past).sum() == 11


def test_windows_that_the_model_forecasts_are_audited_with_their_gaps(tmp_path):
    data = gapped()
    data["baseline_plain"] = 2 * data["future"][..., 0]
    results = reportgen.audit(tolerant, data, gapped(1), explain=1)
    forecast = tolerant(None, None, data["future"])
    assert (results.scope.usable, results.scope.train, results.scope.incomplete) == (200, 200, 50)
    assert results.need(Accuracy).mae.value == pytest.approx(np.abs(forecast - data["target"]).mean())
    effect = results.need(Importance).by_name()["driver"].effect
    assert effect.change.value == pytest.approx(np.abs(forecast[:, None] - forecast).mean(), rel=0.05)
    (curve,) = results.need(PartialDependence).curves
    assert np.polyfit(curve.grid.values, curve.forecast.mean(axis=1), 1)[0] == pytest.approx(2)
    part = results.need(Shapley).explanations[0].contributions[0]
    assert (part.by_step, part.value.missing) == (pytest.approx(3 - forecast.mean(axis=0), abs=1e-5), 1)
    assert ("driver", "missing") in [(own.by, own.value) for own in results.need(Failures).slices]
    reportgen.write(results, tmp_path / "a.zip")
    assert "The test includes 50 windows with missing inputs." in words(reportgen.read(tmp_path / "a.zip"))


@pytest.mark.parametrize("model", [propagating, refusing])
def test_windows_that_it_cannot_forecast_are_left_out_and_explained(model):
    data = gapped()
    data["target"][1, 0] = data["future"][2, 0, 1] = NAN  # the second is an input that it does not read
    results = reportgen.audit(model, data, gapped(1))
    assert (results.scope.usable, results.scope.train, results.scope.incomplete) == (149, 150, 1)
    said = "51 were left out: 1 for missing actual values and 50 for missing inputs that the model cannot take."
    assert words(results).count(said) == 2  # on page 1 and in section 1
    with pytest.raises(InputError, match="Window 5 of the data holds NaN"):
        reportgen.audit(model, data, explain=5)


def test_a_model_that_forecasts_no_window_is_refused():
    with pytest.raises(InputError, match="Every window of the data holds NaN"):
        reportgen.audit(propagating, toy.windows(future=np.full((200, 4, 2), NAN)))


def test_gaps_that_the_model_takes_only_apart_do_not_end_the_audit():
    data = gapped()
    data["future"][1::4, :, 1] = NAN
    assert reportgen.audit(lambda static, dynamic, future: np.nanmean(future, axis=2), data).scope.usable == 200


def test_gaps_hide_neither_the_order_nor_the_history_nor_a_leak():
    rng = np.random.default_rng(0)
    y, steps = rng.normal(size=400).cumsum(), np.arange(12, 398)[:, None]
    seen, ahead = np.where(rng.random(400) < 0.15, NAN, y), steps + np.arange(2)
    data = {"dynamic": seen[steps + np.arange(-12, 0)], "future": seen[ahead], "target": y[ahead]}
    results = reportgen.audit(lambda dynamic, future: np.nan_to_num(future[..., 0]), data)
    assert (results.scope.usable, results.scope.lag_feature, results.scope.enough) == (386, "dynamic_0", True)
    assert results.status("target-leak") == "fail"


def test_gradients_leave_missing_values_missing():
    plain = toy.Toy(recall=0, tilt=0, drive=2).adapter()

    def imputed(batch):
        return batch.with_inputs({"future": np.nan_to_num(batch["future"], nan=3)})

    adapter = replace(
        plain,
        forecast=lambda batch: plain.forecast(imputed(batch)),
        gradient=lambda batch, steps: plain.gradient(imputed(batch), steps),
        layers=(),
        capture=None,
    )
    results = toy.audit(adapter, gapped(), baseline="zeros", all_steps=True)
    expected = np.abs(np.nan_to_num(2 * gapped()["future"][..., 0])).mean()
    assert results.need(IntegratedGradients).scores["driver"].value == pytest.approx(expected, rel=1e-4)
    assert results.status("ig-complete") == "pass"


def test_an_older_audit_is_verified_without_the_windows_that_it_left_out(tmp_path, monkeypatch):
    np.savez(path := tmp_path / "test.npz", **gapped())
    with monkeypatch.context() as earlier:
        earlier.setattr("reportgen.models.missing._finite", lambda *_: None)
        results = reportgen.audit(tolerant, path)
    older = replace(results, scope=replace(results.scope, left_out=None))
    assert older.scope.usable == 150
    assert not list(mismatched_sources(older, tolerant, path, None))
    assert not list(mismatched_numbers(older, recompute(older, tolerant, path, None, lambda *_: None)))
