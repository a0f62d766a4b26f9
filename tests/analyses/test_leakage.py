"""Overlap, leaks and drift, in the forms that they take."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.leakage.overlap import measure_overlap
from reportgen.data.frequency import Frequency
from tests import sound, toy
from tests.output.reading import words
from tests.sound import by_time, cut, take

COUNT, LOOKBACK, HORIZON = 700, 16, 4


def series(seed=0, memory=0.8):
    return 10 + sound.remembering(np.random.default_rng(seed), COUNT, memory)


def windows(y=None, horizon=HORIZON, past=None, stride=1, **future):
    noise = np.random.default_rng(9).standard_normal(COUNT)
    return cut(series() if y is None else y, {"noise": noise} | future, LOOKBACK, horizon, past=past, stride=stride)


def audit(test, train=None, **options):
    horizon = test["target"].shape[1]
    return toy.audit(sound.adapter(lambda past, _: past[:, -horizon:, 0], horizon), test, train=train, **options)


def using_its_inputs(train, test):
    model = sound.adapter(
        lambda past, future: past[:, -future.shape[1] :, 0] + (future[..., -1] - 10), test["target"].shape[1]
    )
    return toy.audit(model, test, train=train)


def inferred(data):
    """What the values show, with nothing declared."""
    return toy.backtest(data)[0]


def normalised(data):
    centre, spread = data["dynamic"].mean(axis=1, keepdims=True), data["dynamic"].std(axis=1, keepdims=True)
    return data | {
        "dynamic": (data["dynamic"] - centre) / spread,
        "target": (data["target"] - centre[..., 0]) / spread[..., 0],
    }


@given(st.integers(0, 99), st.floats(0.05, 0.6), st.booleans(), st.booleans())
def test_the_shared_targets_are_those_that_counting_finds(seed, share, dated, each_scaled):
    data = normalised(windows()) if each_scaled else windows()
    trained = np.random.default_rng(seed).random(len(data["target"])) < share
    moments = np.arange(len(trained))[:, None] + np.arange(HORIZON)
    train, test = (take(data, rows, [] if dated else ["time"]) for rows in (trained, ~trained))
    overlap = measure_overlap(toy.backtest(test, train=train, config={"target": {"past": "y"}})[0])
    assert overlap.share == pytest.approx(np.isin(moments[~trained], moments[trained]).mean(), abs=0.04)


@pytest.mark.parametrize("without", [[], ["time"]])
def test_other_series_on_the_same_dates_are_held_out(without):
    train, test = (take(windows(series(seed)), without=without) for seed in (1, 2))
    assert audit(test, train).finding("held-out").status == "pass"


@pytest.mark.parametrize("without", [[], ["time"]])
def test_a_timetable_that_repeats_is_no_overlap(without):
    train, test = (take(part, without=without) for part in by_time(windows(np.resize(series()[:11], COUNT))))
    results = audit(test, train)
    assert results.finding("held-out").status == ("skipped" if without else "pass")
    assert results.finding("target-leak").reason == "predictable"


def test_a_shuffled_split_of_single_steps_is_a_warning():
    data = windows(horizon=1)
    trained = np.random.default_rng(0).random(len(data["target"])) < 0.8
    assert audit(take(data, ~trained), take(data, trained)).finding("held-out").reason == "interleaved"


def trailing(y, width, shift=0):
    return np.roll(sliding_window_view(np.pad(y, (width - 1, 0), "edge"), width).mean(axis=1), shift)


LEAKS = {
    "the target": lambda y: {"leak": 3 * y + 1},
    "a lag inside the horizon": lambda y: {"leak": np.roll(y, HORIZON - 1)},
    "tomorrow's value": lambda y: {"leak": np.roll(y, -1)},
    "a falling transform": lambda y: {"leak": np.exp(-y / y.std())},
    "its change": lambda y: {"leak": np.diff(y, prepend=0)},
    "an average that includes it": lambda y: {"leak": trailing(y, 7)},
    "a centred average in the past": lambda y: {"past": {"leak": trailing(y, 9, -4)}},
    "a past cut one step late": lambda y: {"past": {"leak": np.roll(y, -1)}},
}


@pytest.mark.parametrize("trend", [0, 1])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found_and_named(kind, trend):
    y = np.cumsum(series() - 9.7) if trend else series()
    findings = audit(take(windows(y, **LEAKS[kind](y)), slice(10, -10))).findings
    assert [(f.subject, f.status) for f in findings if f.check == "target-leak"] == [("leak", "fail")]


def test_parts_of_a_sum_a_static_total_and_a_raw_copy_of_a_scaled_target_leak():
    y, part = series(), series(5)
    total = windows() | {"static": windows()["target"].sum(axis=1, keepdims=True), "static_names": ["total"]}
    for data, names in (
        (windows(a=part, b=y - part), {"a", "b"}),
        (total, {"total"}),
        (normalised(windows(raw=y)), {"raw"}),
    ):
        assert {f.subject for f in audit(data).findings if (f.check, f.status) == ("target-leak", "fail")} == names


@pytest.mark.parametrize(
    "y",
    [
        np.cumsum(series() - 10),
        np.cumsum(series()),
        trailing(trailing(series(), 30), 30),
        np.repeat(series(), 20)[:COUNT],
        1.0 * (series(memory=0) > 11.5),
    ],
    ids=["walk", "cumulative", "smooth", "sticky", "rare"],
)
def test_honest_lags_averages_and_a_clock_do_not_leak(y):
    data = windows(y, past={"mean": trailing(y, 5)}, lag=np.roll(y, HORIZON), clock=np.arange(COUNT))
    assert audit(take(data, slice(10, None))).finding("target-leak").status == "pass"


@pytest.mark.parametrize("without", [[], ["time"]])
def test_a_season_has_not_drifted_but_a_shift_has(without):
    year = np.sin(np.arange(COUNT) * 2 * np.pi / 365.25)
    data = cut(series(memory=0), {"year": year, "moved": series(3, 0) + 2 * (np.arange(COUNT) > 560)}, 4, 1)
    train, test = (take(part, without=without) for part in by_time(data, 0.85))
    results = using_its_inputs(train, test)
    assert [results.finding("drift", name).status for name in ("year", "moved")] == ["pass", "warn"]
    assert ("no forecast for January to July" in words(results)) == (not without)


def test_a_season_that_training_lacks_is_named_and_not_called_drift():
    day = np.arange(340)
    results = audit(*by_time(cut(series(memory=0)[day], {"day": day + 6.0}, 4, 1), 0.7)[::-1])
    assert results.finding("drift", "day").reason == "unseen-season"
    assert "Training never saw October to December" in words(results)


@pytest.mark.parametrize("stride", [1, 5, LOOKBACK])
def test_the_values_show_the_target_lags_the_frequency_and_the_season(stride):
    data = windows(series() + 3 * np.sin(np.arange(COUNT) * 2 * np.pi / 7), past={"other": series(1)}, stride=stride)
    data |= {"dynamic": 2 * data["dynamic"][..., ::-1] + 5, "dynamic_names": ["other", "y"]}
    backtest, config = toy.backtest(data)
    np.testing.assert_allclose(backtest.history(slice(None)), (data["dynamic"][..., 1] - 5) / 2, rtol=1e-4)
    assert (config.units_of("y").offset, config.units_of("y").scale) == pytest.approx((-2.5, 0.5), rel=1e-3)
    for own, frequency in ((backtest, Frequency(1, "d")), (inferred(take(data, without=["time"])), None)):
        assert (own.covariates.lag_feature, own.frequency, own.season, own.gap) == ("y", frequency, 7, 0)


def test_months_are_a_frequency_and_working_days_are_not():
    data = windows()
    months = np.datetime64("1960-01") + np.arange(len(data["time"]))
    assert inferred(data | {"time": months}).frequency == Frequency(1, "mo")
    assert inferred(data | {"time": np.busday_offset("2030-01-07", np.arange(len(months)))}).frequency is None


def test_windows_that_are_scaled_one_by_one_shuffled_and_undated_keep_their_interval():
    data = normalised(windows())
    mixed = take(data, np.random.default_rng(0).permutation(len(data["target"])), ["time"])
    dated, undated = (audit(given).need(Accuracy).mae for given in (data, mixed))
    assert undated.bounds() == pytest.approx(dated.bounds(), rel=0.01)


def test_an_outlier_is_named_and_is_not_blamed_on_the_model():
    data = toy.windows(225)
    data["target"][40, 2] = 999_999
    results = toy.audit(data=data)
    assert results.finding("forecast-varies").status == "pass"
    assert "such as 999,999 in window 41" in words(results)


@pytest.mark.parametrize("horizon", [1, 2, 3])
def test_a_raw_copy_leaks_a_short_horizon_that_is_scaled_window_by_window(horizon):
    y = series()
    results = audit(normalised(windows(y, horizon, raw=y, lag=np.roll(y, horizon))))
    assert results.scope.lag_feature == "y"
    assert [(f.subject, f.status) for f in results.findings if f.check == "target-leak"] == [("raw", "fail")]


def test_a_product_a_percentage_change_and_the_parts_of_a_logged_total_leak():
    y, price = series(), series(5)
    for data, names in (
        (windows(revenue=y * price, price=price), {"revenue", "price"}),
        (take(windows(change=y / np.roll(y, 1) - 1), slice(1, None)), {"change"}),
        (windows(np.log(y + price), a=y, b=price), {"a", "b"}),
    ):
        assert {f.subject for f in audit(data).findings if (f.check, f.status) == ("target-leak", "fail")} == names


def test_a_switch_that_nearly_sets_the_target_is_no_leak():
    running = 1.0 * (series(4, 0) > 10)
    data = windows(100 * running + series(memory=0), running=running)
    assert audit(data).finding("target-leak").status == "pass"


def test_one_sentinel_in_training_hides_no_change_of_units():
    heat = series(3, 0) * np.where(np.arange(COUNT) > 490, 1.8, 1)
    heat[100] = -9999
    assert using_its_inputs(*by_time(windows(heat=heat))).finding("drift", "heat").status == "warn"


def test_the_values_show_a_gap_a_logged_past_and_unnamed_series():
    data = windows(horizon=6)
    late = data | {"future": data["future"][:, 2:], "target": data["target"][:, 2:]}
    assert inferred(late).gap == 2
    logged = inferred(data | {"dynamic": np.log(data["dynamic"])})
    np.testing.assert_allclose(logged.history(slice(None)), data["dynamic"][..., 0], atol=0.5)
    panel = take(sound.joined([windows(series(seed)) for seed in range(3)]), without=["series"])
    assert len(inferred(panel).series.sizes) == 3


def test_no_frequency_is_read_from_held_values_and_no_season_from_the_edge_of_the_window():
    hours = np.arange(24 * 300)
    held = cut(np.repeat(series()[:300], 24)[6:], {"hour": hours[6:]}, 24, 6, hours=1, stride=24)
    assert inferred(held).frequency is None
    daily = np.sin(hours * np.pi / 12) + 0.1 * np.random.default_rng(0).standard_normal(len(hours))
    seasons = [inferred(take(cut(daily, {"hour": hours}, 24, h), without=["time"])).season for h in (1, 6)]
    assert seasons == [None, 24]


@pytest.mark.parametrize("each_scaled", [False, True])
def test_without_dates_or_the_targets_past_other_inputs_clear_only_a_split_by_time(each_scaled):
    data = windows(np.round(series()), past={"other": series(1)})
    other = data["dynamic"][..., 1:]
    data |= {"dynamic": other - each_scaled * other.mean(axis=1, keepdims=True), "dynamic_names": ["other"]}
    mixed = np.random.default_rng(0).random(len(other)) < 0.7
    for (train, test), status in ((by_time(data), "pass"), ((take(data, mixed), take(data, ~mixed)), "skipped")):
        results = audit(take(test, without=["time"]), take(train, without=["time"]))
        assert results.finding("held-out").status == status


def test_a_shift_in_an_input_that_the_model_ignores_is_a_note():
    train, test = by_time(windows(moved=series(3, 0) + 3 * (np.arange(COUNT) > 490)))
    results = audit(test, train)
    assert (results.finding("drift", "moved").status, results.finding("drift", "moved").reason) == ("pass", "harmless")
    assert "moved is unlike training’s, but" in words(results)


@pytest.mark.parametrize(("ceiling", "status"), [(np.inf, "pass"), (30, "warn")])
def test_a_rising_level_has_drifted_only_for_a_model_that_does_not_take_it_out(ceiling, status):
    train, test = by_time(windows(series() + 0.05 * np.arange(COUNT)))
    model = sound.adapter(lambda past, _: past[:, -HORIZON:, 0].clip(max=ceiling), HORIZON)
    assert toy.audit(model, test, train=train).finding("drift", "y").status == status


def leaks(data):
    return [(f.subject, f.reason) for f in audit(data).findings_of("target-leak") if f.status != "pass"]


@pytest.mark.parametrize("summary", [np.mean, np.sum, np.max])
@pytest.mark.parametrize("stream", ["future", "past"])
def test_a_periods_own_summary_is_a_leak_and_the_last_periods_is_none(summary, stream):
    weekly = summary(series().reshape(-1, 7), axis=1).repeat(7)

    def given(values):
        return windows(weekly=values) if stream == "future" else windows(past={"weekly": values})

    assert leaks(given(weekly)) == [("weekly", "period")]
    assert leaks(given(np.roll(weekly, 14))) == []


def test_a_shift_that_runs_across_series_is_a_leak_and_one_within_each_is_none():
    table = np.column_stack([10**n * series(n) for n in range(3)])[:60]

    def panel(lagged):
        return sound.joined([cut(table[:, n], {"lag": lagged[:, n]}, LOOKBACK, HORIZON) for n in range(3)])

    assert leaks(panel(np.roll(table.ravel(), 1).reshape(table.shape))) == [("lag", "other-series")]
    assert leaks(panel(np.roll(table, HORIZON, axis=0))) == []


def test_windows_given_twice_are_no_leak():
    assert leaks(take(windows(), np.tile(np.arange(300), 2))) == []


def test_a_forecast_that_is_too_good_is_found_though_no_input_holds_the_past():
    y, mask = series(), 5 * np.random.default_rng(1).standard_normal(COUNT)
    data = cut(y, {"mask": mask, "masked": y * np.exp(np.sin(mask))}, LOOKBACK, 1)
    data["dynamic"] = data["future"][..., :1].repeat(LOOKBACK, axis=1)
    model = sound.adapter(lambda _, x: x[..., 1] / np.exp(np.sin(x[..., 0])), 1)
    assert toy.audit(model, data, config={"step": "1d"}).finding("target-leak").reason == "too-good"


@pytest.mark.parametrize("steps", [4, LOOKBACK])
def test_centring_each_window_on_its_last_steps_hides_no_leak(steps):
    data = windows(copy=series())
    centre = data["dynamic"][:, -steps:].mean(axis=1, keepdims=True)
    data |= {stream: data[stream] - centre for stream in ("dynamic", "future")}
    data |= {
        "target": data["target"] - centre[:, 0],
        "target_offset": centre.ravel(),
        "target_scale": np.ones(len(centre)),
    }
    results = audit(data, config={"target": {"past": "y"}})
    assert results.finding("target-leak", "copy").status == "fail"
    assert "depends on its shape" in words(results)
