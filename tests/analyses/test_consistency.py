"""Each fault of the data, planted, beside sound data that looks like it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analyses.consistency import Consistency
from reportgen.analyses.consistency.checks import data_consistent
from reportgen.analyses.consistency.compute import compute
from reportgen.analyses.privacy import Privacy
from reportgen.analyses.registry import THRESHOLDS
from reportgen.backtest.from_windows import backtest_of
from reportgen.data.config import read_config
from reportgen.data.windows import read_windows
from reportgen.output.html import plain_conclusion
from tests import sound, toy
from tests.output.reading import words
from tests.test_backtest import evaluate, stored

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DAYS = np.arange(1200)


class Bare:
    """As much of an audit as the check reads."""

    def __init__(self, train, test, config=None):
        declared = read_config(config, THRESHOLDS)
        test, train = (data and read_windows(data, declared) for data in (test, train))
        self.backtest, self.config = backtest_of(test, train, declared, test.target.shape[1])

    def alarms(self):
        findings = data_consistent.findings(compute(self), self)
        return {(found.reason, found.subject) for found in findings if found.status == "warn"}


def alarms(train, test, **config):
    return Bare(train, test, config).alarms()


def noise(count=DAYS.size, seed=0, memory=0.8):
    return sound.remembering(np.random.default_rng(seed), count, memory)


def daily(y=None, **future):
    y = 50 + 10 * noise() if y is None else y
    return sound.cut(y, future or {"heat": noise(len(y), 1)}, 14, 4)


def split(y=None, share=0.7, **future):
    return sound.by_time(daily(y, **future), share)


def shops(count=4):
    parts = [daily(50 + 10 * noise(300, seed)) for seed in range(count)]
    parts = [part | {"static": np.full((len(part["time"]), 1), n)} for n, part in enumerate(parts)]
    return sound.by_time(sound.joined(parts) | {"static_names": ["code"]})


def exchanged(test, key):
    first, second = (np.flatnonzero(test["series"] == f"shop {n}") for n in (0, 1))
    values = test[key].copy()
    values[np.r_[first, second]] = values[np.r_[second, first]]
    return test | {key: values}


def scaled_one_by_one(data):
    low, size = data["dynamic"].min(axis=1), np.ptp(data["dynamic"], axis=1).clip(1)
    return data | {"dynamic": (data["dynamic"] - low[:, None]) / size[:, None], "target": (data["target"] - low) / size}


@pytest.mark.parametrize("config", [{}, {"target": {"past": "y"}}])
def test_exchanged_targets_name_their_series(config):
    train, test = shops()
    assert not alarms(train, test, **config)
    assert alarms(train, exchanged(test, "target"), **config) == {("targets-differ", f"shop {n}") for n in (0, 1)}


@pytest.mark.parametrize("without", [[], ["series"], ["series", "time"]])
def test_windows_scaled_one_by_one_agree(without):
    assert not alarms(*(scaled_one_by_one(sound.take(part, without=without)) for part in shops()))


def test_a_past_that_is_revised_at_each_cutoff_is_no_fault():
    test = daily()
    test["dynamic"] = test["dynamic"] + np.random.default_rng(0).normal(size=test["dynamic"].shape)
    assert not alarms(None, test, step="1d", target={"past": "y"})


def test_static_inputs_must_be_the_series_own_unless_they_change_anyway():
    train, test = shops()
    assert alarms(train, exchanged(test, "static")) == {("static-differs", "code")}
    assert not alarms(*(part | {"static": part["dynamic"].mean(axis=1)} for part in (train, test)))


def hours(zone, days):
    times = pd.date_range(sound.START, periods=24 * days, freq="h", tz="UTC").tz_convert(zone)
    return sound.cut(noise(len(times)), {"hour": times.hour.to_numpy()}, 12, 6, hours=1, stride=5)


@pytest.mark.parametrize("config", [{}, {"timezone": "Europe/Paris"}])
def test_summer_time_must_be_used_in_both_or_in_neither(config):
    local, fixed = (sound.by_time(hours(zone, 600)) for zone in ("Europe/Paris", "Etc/GMT-1"))
    assert not alarms(*local, **config)
    assert not alarms(*fixed, **config)
    assert alarms(local[0], fixed[1], **config) == alarms(fixed[0], local[1], **config) == {("off-the-clock", "hour")}


def test_a_first_summer_may_move_the_clock_by_an_hour_only():
    train, test = sound.by_time(hours("Europe/Paris", 150), 0.5)
    assert not alarms(train, test)
    assert alarms(train, sound.by_time(hours("America/Chicago", 150), 0.5)[1]) == {("off-the-clock", "hour")}


def test_weekdays_numbered_otherwise_are_off_the_clock_but_a_changed_plan_is_not():
    assert alarms(split(day=DAYS % 7)[0], split(day=(DAYS + 1) % 7)[1]) == {("off-the-clock", "day")}
    assert not alarms(*split(offer=1.0 * ((DAYS % 7 == 4) | (DAYS > 850) & (noise(memory=0) > 1))))


@pytest.mark.parametrize("days", [300, 1200])
def test_a_flag_that_has_stopped(days):
    offer = (DAYS[:days] % 9 == 0) * 1.0
    assert not alarms(*split(noise(days), offer=offer))
    assert alarms(*split(noise(days), offer=offer * (DAYS[:days] < 0.7 * days))) == {("flag-stopped", "offer")}


@pytest.mark.parametrize(
    ("days", "on"),
    [
        (1000, (DAYS % 365 < 120) & (DAYS % 5 == 0)),  # out of season
        (250, (DAYS < 150) & (DAYS % 5 == 0)),  # in a season that training lacks
        (1200, DAYS % 365 == 200),  # too rare to expect
        (1200, (DAYS > 600) & (DAYS < 800)),  # a passing event
    ],
)
def test_a_flag_that_is_not_due(days, on):
    assert not alarms(*split(noise(days), 0.87, flag=1.0 * on[:days]))


def filled(y, missing):
    return np.interp(DAYS, DAYS[~missing], y[~missing])


@pytest.mark.parametrize("form", [lambda y: y, np.log, lambda y: (y - 50) / 7, lambda y: y + 1000])
@pytest.mark.parametrize("missing", [DAYS % 60 < 10, DAYS % 3 > 0])
def test_interpolation_on_any_scale(form, missing):
    assert alarms(*split(form(filled(50 + 10 * noise(), missing)))) == {("interpolated", None)}


@pytest.mark.parametrize("code", [-200, -999, 9999, 12345])
def test_a_sentinel_in_the_target_or_an_input(code):
    coded = np.where(DAYS % 50 == 7, code, 50 + 10 * noise(seed=3))
    assert alarms(*split(coded)) == {("sentinel", "y")}
    assert alarms(*split(heat=coded)) == {("sentinel", "heat")}


LOOK_ALIKES = {
    "rounded readings of a smooth curve": np.round(60 * np.sin(DAYS / 40) + 0.1 * noise()),
    "a price that stays flat": np.repeat(20 + noise(40), 30).round(2),
    "one extreme, held": np.repeat(np.where(np.arange(50) == 45, 900, 20 + noise(50)), 24),
    "sparse counts": 1.0 * np.random.default_rng(0).poisson(0.05, len(DAYS)),
    "closed days": (5000 + 50 * noise()) * (DAYS % 7 > 0),
    "a cap": np.minimum(np.exp(6 + noise()), 999),
    "a cosine by quarters": np.cos(np.pi / 2 * DAYS + 0.01 * noise().round()),
}


@pytest.mark.parametrize("without", [[], ["time"]])
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_sound_data_that_looks_faulty(name, without):
    assert not alarms(*(sound.take(part, without=without) for part in split(LOOK_ALIKES[name])))


@pytest.mark.parametrize("without", [[], ["series"], ["series", "time"]])
def test_repeated_windows(without):
    test = shops()[1]
    twice = sound.take(test, np.arange(len(test["time"]) + 60) % len(test["time"]), without)
    assert alarms(None, twice) == {("repeated", None)}


@pytest.mark.parametrize(("every", "expected"), [(3, {("dropped", None)}), (200, set())])
def test_many_windows_dropped(every, expected):
    assert alarms(None, daily(np.where(DAYS % (4 * every) == 0, np.nan, noise()))) == expected


def test_inputs_may_hold_gaps():
    stopped = (DAYS % 9 == 0) * (DAYS < 840.0)
    audit = Bare(*split(offer=stopped, heat=np.where(DAYS % 50, noise(), -999), day=DAYS % 7, none=DAYS))
    for part in (audit.backtest, audit.backtest.training):
        future = part.covariates.windows.inputs["future"]
        assert part.covariates.drivers
        future[::11], future[..., -1] = np.nan, np.nan
    assert audit.alarms() == {("flag-stopped", "offer"), ("sentinel", "heat")}


@pytest.mark.parametrize("count", [1, 2, 5])
def test_very_few_windows(count):
    assert not alarms(*(sound.take(part, slice(count)) for part in shops()), step="1d")


def test_a_private_audit_stores_nothing_about_one_window():
    once_more = sound.take(daily(), np.arange(101) % 100)
    assert compute(Bare(None, once_more)).faults["repeated"]
    audit = Bare(None, once_more)
    assert not any(Privacy(audit.backtest).applied(compute(audit)).faults.values())


def test_stored_forecasts_are_checked_without_a_model():
    backtest = stored()
    results = evaluate(replace(backtest, actual=np.where(backtest.actual > 120, -999, backtest.actual)))
    assert results.finding("data-consistent").reason == "sentinel"
    assert "The target is exactly −999 in" in words(results)


def test_a_pass_says_what_was_tested_and_what_was_not():
    text = words(toy.audit())
    assert "no sign of codes for missing values, repeated windows or many windows lost to gaps" in text
    assert "shifted calendar inputs or flags that have stopped: no training data was given" in text


def test_each_fault_has_its_words_and_is_archived(folder):
    def spoiled(seed):
        y = filled(50 + 10 * noise(seed=seed), DAYS % 60 < 10)
        heat = np.where(DAYS % 50 == 0, 9999, noise())
        data = daily(y, heat=heat, offer=(DAYS % 9 == 0) * (DAYS < 830.0), day=(DAYS + (DAYS > 830)) % 7)
        data["target"] = np.where(np.arange(len(data["time"]))[:, None] % 13 < 4, np.nan, data["target"])
        return data | {"static": np.full((len(data["time"]), 1), seed)}

    train, test = sound.by_time(sound.joined([spoiled(seed) for seed in range(3)]))
    test = exchanged(exchanged(test, "target"), "static")
    test = sound.take(test, np.r_[: len(test["time"]), -100:0])
    model = sound.adapter(lambda past, _: past[:, -4:], 4)
    results = toy.audit(model, test, train=train, config={"step": "1d", "target": {"past": "y"}})
    assert {found.reason for found in results.findings_of("data-consistent")} == set(results.need(Consistency).faults)
    assert not results.need(Consistency).untested
    assert any("The data has several faults" in line for line in plain_conclusion(results))
    reportgen.write(results, "audit.zip")
    assert "The flag offer is never on in the test" in words(reportgen.read("audit.zip"))


@pytest.mark.parametrize(("fill", "expected"), [("last", {("interpolated", None)}), ("zero", set())])
def test_gaps_that_were_filled_forward_are_found_and_closures_are_not(fill, expected):
    y, gap = 50 + 10 * noise(), DAYS % 60 >= 50
    y = np.where(gap, y[DAYS - DAYS % 60 + 49 * gap] if fill == "last" else 0, y)
    assert alarms(None, daily(y)) == expected


@pytest.mark.parametrize(("value", "found"), [(-999, True), (9_999_999, True), (4321, False)])
def test_one_unmistakable_code_is_enough_and_one_outlier_is_not(value, found):
    y = (50 + 5 * noise())[:100]
    y[60] = value
    assert (("sentinel", "y") in alarms(None, sound.cut(y, {"x": noise(seed=1)[:100]}, 14, 4))) == found
