"""Baselines, slices and prediction intervals against independent calculations, and the rate of false alarms."""

import json
from collections import Counter
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.attention import Attention
from reportgen.analyses.calibration import Calibration
from reportgen.analyses.contrast import Contrast
from reportgen.analyses.failures import Failures
from reportgen.analyses.importance import Importance
from reportgen.analyses.spread import Spread
from reportgen.output.json_keys import to_json
from reportgen.results.findings import worst_status
from tests import sound, toy
from tests.output.reading import words
from tests.sound import by_time, cut, take


def maes(results):
    return {baseline.name: baseline.mae.value for baseline in results.need(Accuracy).baselines}


def alarms(results, check):
    return [
        (found.subject, found.reason) for found in results.findings if (found.check, found.status) == (check, "warn")
    ]


def shops(sizes=(1, 30, 1000), twist=lambda shop, day, price: 0, days=420):
    rng, day, parts = np.random.default_rng(0), np.arange(days), []
    for shop, size in enumerate(sizes):
        future = {"price": rng.standard_normal(days), "offer": 1.0 * (rng.random(days) < 0.3)}
        level = 0.2 * future["offer"] - 0.3 * future["price"] + twist(shop, day, future["price"])
        parts.append(cut(size * np.exp(level + 0.05 * rng.standard_normal(days)), future, 42, 3))
    data = sound.joined(parts)
    return data | {"static": np.repeat(np.log(sizes), len(parts[0]["time"]))[:, None], "static_names": ["area"]}


MODEL = sound.adapter(lambda past, x: past.mean(axis=1) * np.exp(0.2 * x[..., 1] - 0.3 * x[..., 0] - 0.11), 3)


def test_no_check_alarms_on_more_than_one_sound_data_set_in_twenty():
    raised = Counter(check for seed in range(20) for check in {f.check for f in sound.alarms(sound.audit(seed))})
    assert max(raised.values(), default=0) <= 1, raised


def test_slices_match_a_table_of_every_forecast_step():
    data = shops()
    errors = MODEL.forecast(data)[..., 0, 0] - data["target"]
    times = pd.DatetimeIndex((data["time"][:, None] + np.arange(3) * np.timedelta64(1, "D")).ravel())
    table = pd.DataFrame({"bias": errors.ravel(), "mae": np.abs(errors).ravel(), "series": data["series"].repeat(3)})
    table = table.assign(
        weekday=times.day_name(), month=times.month_name(), offer=data["future"][..., 1].ravel().astype(int)
    )
    found = json.loads(to_json(toy.audit(MODEL, data)))["slices"]
    for by in ("series", "weekday", "month", "offer"):
        expected = table.groupby(table[by].astype(str))[["mae", "bias"]].mean()
        ours = pd.DataFrame([row for row in found if row["by"] == by]).set_index("value").sort_index()
        np.testing.assert_allclose(ours[["mae", "bias"]], expected, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("twist", "subject"),
    [
        (lambda shop, day, price: 0.5 * price * (shop == 0), "shop 0"),
        (lambda shop, day, price: -0.4 * (day % 7 == 6), "Sunday"),
        (lambda shop, day, price: 0.8 * (price > 1.7), "price above"),
        (lambda shop, day, price: 0.6 * price * ((day > 175) & (day < 205)), "July"),
    ],
)
def test_a_weak_spot_is_named_whatever_the_size_of_its_series(twist, subject):
    results = toy.audit(MODEL, shops(twist=twist))
    assert alarms(results, "weak-spots")[0][0].startswith(subject)
    assert f"The model has weak spots: {subject}" in words(results)


def test_permutations_stay_within_a_series_and_size_is_reported_apart():
    results, same_size = (toy.audit(MODEL, shops(sizes)) for sizes in ((1, 30, 1000), (2, 2.001, 2.002)))
    for name in ("price", "offer", "y"):
        assert results.need(Importance).by_name()[name].strength == pytest.approx(
            same_size.need(Importance).by_name()[name].strength, rel=1e-3
        )
    assert [(d.name, d.between) for d in results.need(Importance).drivers()][::3] == [("price", False), ("area", True)]
    assert results.need(Spread).between > 3 * results.need(Spread).within
    assert results.need(Contrast).features[0].feature == "price"
    assert "Each series counts the same in the order" in words(results)


def test_near_copies_are_permuted_together():
    data = toy.windows()
    data["static"][:, 1] = -data["static"][:, 0] + 0.01 * data["static"][:, 1]
    results = toy.audit(toy.Toy(tilt=0, extra=lambda x: x["static"].sum(axis=1, keepdims=True)), data)
    assert [(group.members, group.found) for group in results.need(Importance).groups] == [
        (("tilt", "static_noise"), True)
    ]
    assert (toy.tiers(results)["tilt & static_noise"], results.need(Importance).by_name()["tilt"].tier) == (
        "low",
        "high",
    )
    assert "tilt" not in results.conclusion.leading


def test_medians_longer_seasons_challengers_and_scaled_errors_match_their_definitions():
    y = np.random.default_rng(0).gamma(2, size=24 * 60)
    train, test = by_time(cut(y, {"noise": y[::-1]}, 30, 5, hours=1))
    actual, moments = test["target"], (test["time"] - sound.START).astype(int)[:, None] // 3600 + np.arange(5)
    model = sound.adapter(lambda past, _: past[:, -5:, 0], 5)
    results = toy.audit(model, test | {"baseline_vendor": actual + 0.25}, train=train)
    expected = {
        "step-median": np.median(train["target"], axis=0),
        "last-week": y[moments - 168],
        "vendor": actual + 0.25,
    }
    for name, forecast in expected.items():
        assert maes(results)[name] == pytest.approx(np.abs(forecast - actual).mean(), rel=1e-4)
    accuracy, trained = results.need(Accuracy), y[: moments.min()]
    assert accuracy.wape == pytest.approx(accuracy.mae.value / actual.mean(), rel=1e-4)
    assert accuracy.mase == pytest.approx(accuracy.mae.value / np.abs(trained[24:] - trained[:-24]).mean(), rel=0.02)
    assert (results.finding("beats-baseline").status, results.conclusion.baseline) == ("fail", "vendor")


def test_a_season_beyond_the_lookback_is_used_or_the_report_says_why_not():
    y = np.random.default_rng(0).normal(size=400)
    data, model = (
        take(cut(y, {"noise": y[::-1]}, 8, 2), without=["time"]),
        sound.adapter(lambda past, _: past[:, -2:, 0], 2),
    )
    assert "seasonal" in maes(toy.audit(model, data, config={"target": {"season": 20}}))
    assert "The declared season gave no baseline" in words(toy.audit(model, data, config={"target": {"season": 390}}))


def test_losing_to_the_trees_alone_is_a_warning():
    data, train = toy.windows(400), toy.windows(3000, seed=1)
    for part in (data, train):
        part["target"] = np.abs(part["future"][..., 0])
    results = toy.audit(sound.adapter(lambda _, x: 0.5 * np.abs(x[..., 0]) + 0.4, toy.HORIZON), data, train=train)
    assert alarms(results, "beats-baseline") == [(None, "trees")]
    assert "The model loses to boosted trees" in words(results)


@pytest.mark.parametrize("scale", [1e-10, 1e10])
def test_no_verdict_depends_on_units(scale):
    def audit(scale):
        data = toy.windows()
        data |= {key: scale * data[key] for key in ("static", "dynamic", "future", "target")}
        return toy.audit(sound.adapter(lambda _, x: 0.1 * x[..., 0], toy.HORIZON), data)

    plain, scaled = audit(1), audit(scale)
    assert [found.status for found in scaled.findings] == [found.status for found in plain.findings]
    assert maes(scaled)["ridge"] == pytest.approx(scale * maes(plain)["ridge"], rel=1e-3)


@pytest.mark.parametrize(
    ("actual", "shift", "status"),
    [
        (lambda x: x.clip(None, 1), 0, "warn"),
        (lambda x: np.exp(x), -0.1, "warn"),
        (lambda x: np.round(np.exp(x)), 30, "pass"),
        (lambda x: x, 30, "skipped"),
    ],
    ids=["a cap", "zero", "the largest count is no cap", "no bound"],
)
def test_bounds(actual, shift, status):
    data = toy.windows(400)
    model = sound.adapter(lambda _, x: x[..., 0] + shift, toy.HORIZON)
    results = toy.audit(model, data | {"target": actual(data["future"][..., 0])})
    assert results.finding("forecasts-possible").status == status


@pytest.mark.parametrize(
    ("shape", "error", "status"),
    [([5, -5, -5, 5], 0, "skipped"), ([0, 5, 9, 0], -1, "warn")],
    ids=["net load is negative at noon", "sunlight is zero at midnight"],
)
def test_bounds_of_windows_that_all_start_at_one_hour(shape, error, status):
    data = toy.windows(400)
    data["future"][..., 0] = shape * np.exp(0.1 * data["future"][..., 0])
    model = sound.adapter(lambda _, x: x[..., 0] + error, toy.HORIZON)
    results = toy.audit(model, data | {"target": data["future"][..., 0]})
    assert results.finding("forecasts-possible").status == status


@pytest.mark.parametrize(("noise", "bias", "reason"), [([0.5, 0.8, 1.2, 1.6], 0, "by-step"), (1, 0.25, None)])
def test_prediction_intervals_are_judged_by_step_and_not_by_the_medians_bias(noise, bias, reason):
    data = toy.windows(3000)
    errors = toy.NOISE * (noise * np.random.default_rng(1).normal(size=(3000, 4)) + bias)
    results = toy.audit(toy.Toy(quantiles=sound.LEVELS), data | {"target": toy.Toy().respond(data) + errors})
    assert alarms(results, "quantiles-calibrated") == [("step 4", reason)] * bool(reason)
    np.testing.assert_allclose(
        results.need(Calibration).coverage.intervals[0].by_step, (np.abs(errors) < 0.12816).mean(axis=0), atol=1e-3
    )


def test_a_private_audit_describes_no_single_window(folder):
    data = toy.windows(series=[f"patient {n}" for n in range(200)], time=np.datetime64("2030-01-01") + np.arange(200))
    data["target"][7, 0] = 424_242
    results = toy.audit(data=data, config={"include_windows": False})
    assert [studied.example for studied in results.need(Attention).layers] == [None]
    assert min(found.windows for found in results.need(Failures).slices) >= 5
    reportgen.write(results, "r.html", "r.json")
    assert "patient" not in str(asdict(results)) + words(results)
    assert "424" not in repr(results.need(Accuracy).outliers)
    assert worst_status(results.findings, "attention-faithful") == "pass"


def test_a_small_shop_is_not_weak_for_being_noisy():
    rng, parts = np.random.default_rng(0), []
    for size in (300, 200, 100, 10, 150, 250, 400, 120):
        offer = 1.0 * (rng.random(400) < 0.3)
        parts.append(
            cut(1.0 * rng.poisson(size * np.exp(0.7 * offer)), {"offer": offer, "size": 0 * offer + size}, 14, 4)
        )
    model = sound.adapter(lambda _, x: x[..., 1] * np.exp(0.7 * x[..., 0]), 4)
    assert toy.audit(model, sound.joined(parts)).finding("weak-spots").status == "pass"


def test_a_far_worse_model_fails_even_on_too_few_windows_for_an_interval():
    data = take(shops(sizes=(30,)), slice(25))
    results = toy.audit(sound.adapter(lambda past, _: 3 * past[:, -3:, 0], 3), data)
    assert not results.scope.enough
    assert results.finding("beats-baseline").status == "fail"


def test_a_wrong_direction_in_one_series_is_not_averaged_away():
    def forecast(past, x):
        level = past.mean(axis=1)
        return level * np.exp(np.where(level < 5, 0.3, -0.3) * x[..., 0])

    data = shops(sizes=(1, 30, 40, 50, 60, 70, 80, 90), days=200)
    results = toy.audit(sound.adapter(forecast, 3), data, config={"direction": {"price": "down"}})
    assert results.finding("direction-met", "price").status == "warn"


def test_grouped_inputs_are_sliced_but_a_clock_is_left_to_the_calendar():
    data = shops(sizes=(30,), twist=lambda shop, day, price: 0.8 * (price > 1.7))
    angle = (np.arange(len(data["time"]))[:, None] + np.arange(3)) * 2 * np.pi / 7
    data |= {"future": np.dstack([data["future"], np.sin(angle), np.cos(angle)])}
    data |= {"future_names": ["price", "offer", "sin", "cos"]}
    results = toy.audit(MODEL, data, config={"groups": {"marketing": ["price", "offer"], "week": ["sin", "cos"]}})
    assert alarms(results, "weak-spots")[0][0].startswith("price above")
    assert not {"sin", "cos"} & {found.by for found in results.need(Failures).slices}


def short_panel(dates, shops=40):
    rng = np.random.default_rng(0)
    parts = [
        sound.cut(100 + 10 * rng.standard_normal(dates + 14), {"x": np.full(dates + 14, n)}, 12, 3)
        for n in range(shops)
    ]
    return sound.joined(parts)


@pytest.mark.parametrize("dates", [3, 16])
@pytest.mark.parametrize("factor", [1, 1 / 3])
def test_series_are_tested_against_each_other_however_few_the_dates(dates, factor):
    model = sound.adapter(lambda past, x: past.mean(axis=1) * np.where(x[..., 0] == 7, factor, 1), 3)
    results = toy.audit(model, short_panel(dates))
    assert results.status("weak-spots") == ("pass" if factor == 1 else "warn")
    assert [subject for subject in results.subjects("weak-spots", "warn") if "shop" in subject] == ["shop 7"] * (
        factor < 1
    )


def test_a_pass_says_how_many_series_were_too_short_to_judge():
    data = short_panel(60, shops=10)
    data = sound.take(data, (data["series"] < "shop 7") | (data["time"] == data["time"].max()))
    results = toy.audit(sound.adapter(lambda past, _: past.mean(axis=1).repeat(3, axis=1), 3), data)
    assert "Of 10 series, 3 are too short to judge alone" in words(results)


@pytest.mark.parametrize(("short", "status"), [(0.1, "pass"), (0.4, "warn")])
def test_bias_at_the_peaks_is_stated_and_is_an_alarm_only_if_large(short, status):
    rng = np.random.default_rng(0)
    x = np.exp(0.3 * rng.standard_normal(2000))
    y = 100 * np.where(x > np.quantile(x, 0.95), x / (1 - short), x) * np.exp(0.1 * rng.standard_normal(2000))
    share = rng.uniform(0.2, 0.8, 2000)
    data = sound.cut(y, {"one": share * x, "other": (1 - share) * x}, 7, 1)
    results = toy.audit(sound.adapter(lambda _, future: 100 * future.sum(axis=2), 1), data)
    assert any(subject.startswith("forecasts above") for subject in results.subjects("weak-spots", "warn")) == (
        status == "warn"
    )
    assert "By size, the bias is largest for forecasts above" in words(results)


def test_error_that_grows_with_the_naive_forecasts_is_said_to_grow():
    rng = np.random.default_rng(0)
    size = np.where(np.arange(1000) > 750, 3, 1)
    x = size * rng.standard_normal(1000)
    data = sound.cut(x + 0.3 * size * rng.standard_normal(1000), {"x": x}, 7, 1)
    results = toy.audit(sound.adapter(lambda _, future: future[..., 0], 1), data)
    assert (results.status("stable-over-time"), results.finding("stable-over-time").reason) == ("pass", "naive-too")
    assert "Error grows, but so does the naive forecast’s" in words(results)


@pytest.mark.parametrize(("when_hot", "expected"), [(3, [("hot = 1", "by-slice")]), (0.1, [])])
def test_a_range_that_is_right_overall_may_be_too_wide_in_a_slice_but_not_too_narrow(when_hot, expected):
    rng = np.random.default_rng(0)
    hot = 1.0 * (rng.random(3000) < 0.06)
    data = sound.cut(10 + np.where(hot, when_hot, 1) * rng.standard_normal(3000), {"hot": hot}, 7, 1)
    model = sound.adapter(lambda _, future: 10 + 0.01 * future + 1.2816 * np.array([-1, 0, 1]), 1, sound.LEVELS)
    assert alarms(toy.audit(model, data), "quantiles-calibrated") == expected


def test_being_open_is_no_weak_spot_just_because_closures_are_easy():
    rng = np.random.default_rng(0)
    closed = 1.0 * (rng.random(1500) < 0.12)
    data = sound.cut((1 - closed) * (100 + 10 * rng.standard_normal(1500)), {"closed": closed}, 7, 1)
    assert toy.audit(sound.adapter(lambda _, x: 100 * (1 - x[..., 0]) + 0.5, 1), data).status("weak-spots") == "pass"


def test_a_weekday_and_its_flag_are_one_weak_spot():
    sunday = 1.0 * (np.arange(1500) % 7 == 6)
    x, noise = np.random.default_rng(0).standard_normal((2, 1500))
    data = sound.cut(100 + 10 * x + (1 + 4 * sunday) * noise, {"x": x, "flag": sunday}, 7, 1)
    results = toy.audit(sound.adapter(lambda _, future: 100 + 10 * future[..., 0], 1), data)
    assert results.subjects("weak-spots", "warn") == ["Sunday"]


@pytest.mark.parametrize("broken", [True, False])
def test_a_series_that_changes_its_nature_is_named_though_the_naive_forecast_fails_too(broken):
    table = 100 + 5 * np.random.default_rng(0).standard_normal((10, 300))
    table[3, 200:] = 100 + (1 + 19 * broken) * (table[3, 200:] - 100)
    train, test = sound.by_time(sound.joined([sound.cut(y, {"x": np.zeros(300)}, 7, 1) for y in table]))
    results = toy.audit(sound.adapter(lambda past, _: past.mean(axis=1), 1), test, train=train)
    assert alarms(results, "weak-spots") == [("shop 3", "break")] * broken
    assert ("times the median series’" in words(results)) == broken
