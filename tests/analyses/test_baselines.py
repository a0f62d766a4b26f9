"""Fair comparisons: what a baseline may know, and what counts as a loss or a lead."""

import numpy as np
import pytest

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.accuracy.baselines import baseline_forecasts
from tests import sound, toy
from tests.output.reading import words
from tests.sound import by_time, cut, take

DAYS = 900


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape or DAYS)


def model(function, horizon=1):
    return sound.adapter(function, horizon)


def shocked(seed, dates=16, shops=30):
    """Shops that share a shock which nothing can foresee."""
    table = 100 + 10 * noise(1, dates + 14, seed=seed) + 3 * noise(shops, dates + 14, seed=seed + 100)
    return sound.joined([cut(y, {"x": noise(len(y))}, 12, 3) for y in table])


TRUE_MEDIAN = model(lambda past, _: 100 + 0.02 * (past[:, -3:, 0] - 100), 3)


@pytest.mark.parametrize("without", [[], ["time"]])
def test_no_baseline_changes_with_what_comes_after_its_cutoff(without):
    table = 100 + noise(4, 80).cumsum(axis=1)

    def forecasts(values):
        data = sound.joined([cut(y, {"x": noise(80)}, 12, 3) for y in values])
        return baseline_forecasts(toy.start(TRUE_MEDIAN, take(data, without=without)))

    for first_unknown in (20, 45, 70):
        before, after = (
            forecasts(table),
            forecasts(table + 50 * noise(4, 80, seed=1) * (np.arange(80) >= first_unknown)),
        )
        earlier = np.tile(np.arange(12, 78) <= first_unknown, 4)
        assert {"ridge", "trees", "step-median"} <= before.keys()
        for name in before.keys() & after.keys():
            np.testing.assert_allclose(before[name][earlier], after[name][earlier], err_msg=name)


@pytest.mark.parametrize("dates", [2, 6, 16])
def test_the_true_median_of_a_short_panel_never_fails(dates):
    assert all(toy.audit(TRUE_MEDIAN, shocked(seed, dates)).status("beats-baseline") != "fail" for seed in range(5))


def test_sixteen_dates_get_a_verdict_and_an_interval_as_wide_as_one_series_would():
    results = toy.audit(TRUE_MEDIAN, shocked(0))
    assert results.verdict.model != "unknown"
    assert np.ptp(results.need(Accuracy).bias.bounds()) > 2 * 10 / np.sqrt(18)


def test_sixty_dates_get_a_verdict_though_they_hardly_outlast_the_horizon():
    x = noise(121)
    results = toy.audit(
        model(lambda _, future: future[..., 0], 48), cut(x + 0.1 * noise(121, seed=1), {"x": x}, 14, 48)
    )
    assert (results.status("beats-baseline"), results.finding("beats-baseline").reason) == ("pass", "unproven")
    assert "That gap could be chance" in words(results)


def test_renaming_series_changes_no_baseline():
    data = sound.joined([cut(3 * n + noise(200, seed=n), {"x": noise(200)}, 7, 1) for n in range(5)])
    renamed = data | {"series": np.char.translate(data["series"], str.maketrans("01234", "43210"))}
    mean = model(lambda past, _: past.mean(axis=1))
    ours, theirs = (
        baseline_forecasts(toy.start(mean, test, train=train)) for train, test in map(by_time, (data, renamed))
    )
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-6)


def test_the_trees_follow_a_trend():
    train, test = by_time(cut(np.cumsum(1 + noise()), {"x": noise(seed=1)}, 7, 1))
    accuracy = toy.audit(model(lambda past, _: past[:, -1]), test, train=train).need(Accuracy)
    assert next(own.mae.value for own in accuracy.baselines if own.name == "trees") < accuracy.mae.value


@pytest.mark.parametrize(("statistic", "status"), [(None, "pass"), ("mean", "pass"), ("median", "fail")])
def test_the_true_mean_of_sparse_sales_loses_only_as_a_median(statistic, status):
    rate = np.where(noise(3000) > 0, 0.6, 0.1)
    train, test = by_time(cut(1.0 * np.random.default_rng(1).poisson(rate), {"rate": rate}, 7, 1), 0.4)
    config = {"target": {"statistic": statistic}} if statistic else None
    results = toy.audit(model(lambda _, future: future[..., 0]), test, train=train, config=config)
    assert results.status("beats-baseline") == status
    assert ("judged by root mean squared error" in words(results)) == (statistic is None)


@pytest.mark.parametrize(
    ("times", "outcome"), [(1.02, ("pass", "level")), (1.07, ("warn", "loses")), (1.12, ("fail", None))]
)
def test_a_clear_loss_is_a_note_a_warning_or_a_failure_by_its_size(times, outcome):
    x, miss = noise(), 0.3 * noise(seed=1)
    data = cut(x + miss, {"x": x}, 7, 1)
    data["baseline_theirs"] = data["target"] - (data["target"] - data["future"][..., 0]) / times
    results = toy.audit(model(lambda _, future: future[..., 0]), data)
    found = results.finding("beats-baseline")
    assert (found.status, found.reason, results.conclusion.baseline) == (*outcome, "theirs")
    assert found.value == pytest.approx(times - 1, abs=1e-4)
    assert ("the challenger theirs, which is a little better" in words(results)) == (times < 1.05)


def test_no_lead_over_the_training_mean_is_a_warning():
    train, test = by_time(cut(10 + noise(), {"x": noise(seed=1)}, 7, 1))
    results = toy.audit(model(lambda _, future: 10 + 0.05 * future[..., 0]), test, train=train)
    assert (results.status("beats-baseline"), results.finding("beats-baseline").reason) == ("warn", "no-lead")


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("with_train", [True, False])
def test_mase_is_hyndman_and_koehlers(gap, with_train):
    y = 10 + 3 * np.sin(np.arange(DAYS) * 2 * np.pi / 7) + noise() * np.linspace(0.2, 2, DAYS)
    data = cut(y, {"x": noise(seed=1)}, 7 + gap, 2)
    train, test = by_time(data | {"dynamic": data["dynamic"][:, :7]})
    results = toy.audit(model(lambda past, _: past[:, :2], 2), test, train=train if with_train else None)
    known = y[: len(train["time"]) + 8 + gap] if with_train else y[-len(test["time"]) - 8 - gap :]
    accuracy = results.need(Accuracy)
    assert accuracy.mase == pytest.approx(accuracy.mae.value / np.abs(known[7:] - known[:-7]).mean(), rel=1e-4)
    assert f"over 7 days in {'training' if with_train else 'the test'} (MASE)" in words(results)


@pytest.mark.parametrize(
    ("factor", "target", "outcome"),
    [(1.05, {}, ("pass", None)), (1.2, {}, ("warn", "high")), (0.8, {"statistic": "mean"}, ("warn", "low")),
     (0.8, {"statistic": "median"}, ("skipped", "not-mean"))],
)  # fmt: skip
def test_totals(factor, target, outcome):
    x = np.exp(0.3 * noise())
    data = cut(x * np.exp(0.1 * noise(seed=1)), {"x": x}, 7, 1)
    results = toy.audit(model(lambda _, future: factor * future[..., 0]), data, config={"target": target})
    assert (results.finding("unbiased").status, results.finding("unbiased").reason) == outcome
    expected = factor * data["future"].sum() / data["target"].sum() - 1
    assert results.need(Accuracy).relative_bias.value == pytest.approx(expected, abs=1e-5)


def test_a_small_lean_is_no_bias_for_a_target_around_zero():
    x = noise()
    results = toy.audit(model(lambda _, future: 0.25 + future[..., 0]), cut(x + noise(seed=1), {"x": x}, 7, 1))
    assert (results.finding("unbiased").status, results.finding("unbiased").reason) == ("pass", "signed")


@pytest.mark.parametrize(("days", "status"), [(200, "warn"), (6000, "fail")])
def test_a_loss_just_over_the_limit_fails_only_if_it_is_clearly_no_trifle(days, status):
    x, miss = noise(2, days)
    data = cut(5 * x + miss, {"x": 5 * x}, 7, 1)
    data["future"] = data["future"] + 0.55 * noise(days - 7, 1, 1, seed=3)
    data["baseline_theirs"] = 5 * x[7:, None]
    found = toy.audit(model(lambda _, future: future[..., 0]), data).finding("beats-baseline")
    assert 0.1 < found.value < 0.25
    assert found.status == status
