"""Stored forecasts alone: no model and no inputs, with gaps, challengers and quantiles."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

import reportgen
from reportgen.analyses.audit import Audit
from reportgen.analyses.registry import THRESHOLDS
from reportgen.backtest.backtest import Backtest, Forecast
from reportgen.backtest.sample import Sample
from reportgen.backtest.timeline import arrange
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.frequency import DAY, Frequency
from reportgen.provenance import Provenance, Source
from reportgen.workflows.audit import finish
from tests.output.reading import words

SHOPS, CUTOFFS, HORIZON, LOOKBACK = 6, 120, 3, 14
LEVELS = (0.1, 0.5, 0.9)


def stored(noise=1.0, band=1.0, weak_shop=1.0):
    """Forecasts of a known signal. A tenth of the actual values, and of each model's forecasts, are missing."""
    rng, count = np.random.default_rng(0), SHOPS * CUTOFFS
    names = np.repeat([f"shop {n}" for n in range(SHOPS)], CUTOFFS)
    starts = np.tile(np.datetime64("2030-01-07", "s") + np.arange(CUTOFFS) * HORIZON * DAY, SHOPS)
    signal, past = 100 + 10 * rng.normal(size=(count, HORIZON)), 100 + 10 * rng.normal(size=(count, LOOKBACK))

    def with_gaps(values):
        return np.where(rng.random(values.shape) < 0.1, np.nan, values)

    actual = with_gaps(signal)
    errors = noise * np.where(names == "shop 0", weak_shop, 1)[:, None] * rng.normal(size=signal.shape)
    point, challenger = with_gaps(signal + errors), with_gaps(signal + 3 * rng.normal(size=signal.shape))
    return Backtest(
        timeline=arrange(count, HORIZON, names=names, starts=starts, step_length=DAY),
        horizon=HORIZON,
        actual=actual,
        forecasts=(
            Forecast("ours", point, LEVELS, point[:, :, None] + band * noise * ndtri(LEVELS), 0.5),
            Forecast("theirs", challenger),
        ),
        frequency=Frequency(1, "d"),
        season=7,
        history=past.__getitem__,
        lookback=LOOKBACK,
    )


def evaluate(backtest):
    audit = Audit(Sample(backtest, Settings()), read_config(None, THRESHOLDS), Settings())
    return finish(audit, Provenance("2030-01-02T03:04:05Z", None, Source("cv.csv", "0" * 64), None, None, {}))


@pytest.fixture(scope="module")
def results():
    return evaluate(stored())


def test_scores_are_over_the_forecasts_that_have_an_actual_value(results):
    backtest, accuracy = stored(), results.analyses["accuracy"]
    ours, theirs = (np.abs(forecast.point - backtest.actual) for forecast in backtest.forecasts)
    challenger = next(baseline for baseline in accuracy.baselines if baseline.name == "theirs")
    assert accuracy.mae.value == pytest.approx(np.nanmean(ours))
    assert accuracy.by_step == pytest.approx(np.nanmean(ours, axis=0))
    assert challenger.difference.value == pytest.approx(np.nanmean(ours - theirs))
    assert accuracy.mae.covers(np.sqrt(2 / np.pi))  # the mean size of a standard normal error


def test_coverage_counts_only_scored_forecasts(results):
    backtest = stored()
    errors = backtest.errors[~np.isnan(backtest.errors)]
    coverage = results.analyses["calibration"].coverage.intervals[0].coverage
    assert coverage.value == pytest.approx(np.mean(np.abs(errors) < ndtri(0.9)))


def test_what_needs_a_model_is_absent_and_its_checks_are_left_out(results):
    assert set(results.analyses) >= {"spread", "accuracy", "failures", "calibration"}
    assert (results.absent["importance"], results.absent["drift"]) == ("no-model", "no-inputs")
    assert not results.findings_of("attention-matters")
    assert results.verdict.model == "clear"


@pytest.mark.parametrize(
    ("defect", "check", "status"),
    [({"noise": 5}, "beats-baseline", "fail"), ({"band": 0.5}, "quantiles-calibrated", "warn")],
)
def test_defects_are_found_without_a_model(results, defect, check, status):
    assert (results.status(check), evaluate(stored(**defect)).status(check)) == ("pass", status)


def test_a_weak_series_is_named():
    assert evaluate(stored(weak_shop=3)).subjects("weak-spots", "warn") == ["shop 0"]


def test_a_backtest_without_history_or_times_is_scored():
    backtest = stored()
    bare = Backtest(arrange(len(backtest), HORIZON), HORIZON, backtest.actual, backtest.forecasts[:1])
    bare = replace(bare, forecasts=(Forecast("ours", backtest.forecast.point),))
    results = evaluate(bare)
    assert results.status("beats-baseline") == "pass"
    assert "no-quantiles" in results.absent.values()
    assert "The median" in words(results)


def test_cutoffs_are_one_step_before_the_first_forecast():
    backtest = stored()
    assert backtest.cutoffs[0] == np.datetime64("2030-01-06")
    assert replace(backtest, gap=2).cutoffs[0] == np.datetime64("2030-01-04")


def test_it_is_archived_rendered_and_compared_like_any_audit(results, folder):
    reportgen.write(results, "audit.zip", "audit.json", "audit.html")
    again = reportgen.read("audit.zip")
    reportgen.write(again, "again.json")
    assert (folder / "again.json").read_bytes() == (folder / "audit.json").read_bytes()
    assert json.loads((folder / "audit.json").read_text())["provenance"]["model"] is None
    text = words(again)
    assert "Which model is best?" in text
    assert "attention" not in text.lower()
    changes = reportgen.compare(evaluate(stored(noise=1.2)), again)
    assert changes.verdict == "better"
    assert changes.pairing.mae.value == pytest.approx(-0.2 * results.analyses["accuracy"].mae.value, rel=0.02)
    assert words(changes)
