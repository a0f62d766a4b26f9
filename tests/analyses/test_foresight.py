"""Inputs that foretell too much."""

import numpy as np
import pytest
from scipy import ndimage

import reportgen
from reportgen.analyses.foresight import Foresight
from tests import sound, toy
from tests.output.reading import words

DAYS = 1500


def noise(seed):
    return np.random.default_rng(seed).standard_normal(DAYS)


WALK = 100 + noise(0).cumsum()


def audit(y, past=None, config=None, weight=1, **future):
    data = sound.cut(y, {"noise": noise(9)} | future, 10, 2, past=past)
    model = sound.adapter(lambda past, future: past[:, -1:].mean(axis=2) + weight * future.sum(axis=2), 2)
    return toy.audit(model, data, config=config)


def outcome(results):
    return [(found.status, found.subject, found.reason) for found in results.findings_of("known-in-time")]


@pytest.mark.parametrize("correlation", [0.3, 0.8])
def test_it_measures_the_partial_correlation(correlation):
    hint = correlation * noise(0) + np.sqrt(1 - correlation**2) * noise(1)
    data = sound.cut(WALK, {"hint": hint}, 10, 1)
    results = toy.audit(sound.adapter(lambda past, future: past[:, -1] + 30 * future[:, 0], 1), data)
    assert results.need(Foresight).inputs[0].correlation == pytest.approx(correlation, abs=0.05)
    assert results.status("known-in-time") == ("warn" if correlation > 0.5 else "pass")


def test_a_near_copy_is_asked_about_until_the_owner_vouches_for_it():
    copy = WALK + 0.5 * noise(1)
    assert outcome(results := audit(WALK, copy=copy)) == [("warn", "copy", None)]
    assert "set its known_ahead to true" in words(results)
    vouched = audit(WALK, copy=copy, config={"features": {"copy": {"Known-Ahead": True}}})
    assert outcome(vouched) == [("pass", "copy", "vouched")]
    assert "copy" not in vouched.config.features  # which would declare its units


def test_one_that_the_model_ignores_flatters_nothing():
    assert outcome(audit(WALK, weight=0, copy=WALK + 0.5 * noise(1))) == [("pass", "copy", "unused")]


def test_smoothing_the_whole_series_leaks_and_smoothing_its_past_does_not():
    centred = ndimage.gaussian_filter1d(WALK, 2) + 0.05 * noise(1)
    assert outcome(audit(WALK, past={"smooth": centred})) == [("warn", "smooth", None)]
    assert audit(WALK, past={"smooth": np.roll(centred, 9)}).status("known-in-time") == "pass"


def test_a_flag_the_calendar_and_an_old_value_of_the_target_are_honest():
    offer, weekday = 1.0 * (noise(2) > 1), np.arange(DAYS) % 7
    assert audit(5 * offer + noise(0), offer=offer).status("known-in-time") == "pass"
    assert audit(weekday + 0.3 * noise(0), usual=weekday + 0.01 * noise(1)).status("known-in-time") == "pass"
    repeating = np.resize(noise(3)[:45], DAYS) + 0.3 * noise(0)
    assert outcome(audit(repeating, lag=np.roll(repeating, 45))) == [("pass", "lag", "old-target")]


@pytest.mark.parametrize("seed", range(5))
def test_an_unrelated_trend_foretells_nothing(seed):
    assert audit(WALK, other=noise(seed + 1).cumsum()).status("known-in-time") == "pass"


def test_vouching_for_an_input_that_is_not_there_is_refused():
    with pytest.raises(reportgen.InputError, match="Did you mean 'noise'"):
        reportgen.audit(
            lambda dynamic, future: future[..., 0],
            sound.cut(WALK, {"noise": noise(9)}, 10, 2),
            config={"features": {"nois": {"known_ahead": True}}},
        )


def test_a_neighbour_with_the_same_weekly_pattern_is_no_old_value():
    y = 10 * (np.arange(DAYS) % 7 > 4) + 0.5 * noise(0)
    assert outcome(audit(y, neighbour=y + 0.3 * noise(1))) == [("warn", "neighbour", None)]


def test_an_input_that_is_declared_not_to_be_known_is_an_alarm_if_it_is_used():
    config, heat = {"features": {"heat": {"known_ahead": False}}}, 10 * noise(1)
    assert outcome(results := audit(WALK, config=config, heat=heat)) == [("warn", "heat", "denied")]
    assert "Replace it with a forecast of it" in words(results)
    assert audit(WALK, config=config, weight=0, heat=heat).status("known-in-time") == "pass"


@pytest.mark.parametrize(
    ("table", "said"),
    [({"know_ahead": True}, "Did you mean 'known_ahead'"), ({"known_ahead": "yes"}, "features.x.known_ahead is")],
)
def test_a_mistake_is_named_as_it_was_written(table, said):
    with pytest.raises(reportgen.InputError, match=said):
        audit(WALK, config={"features": {"x": table}})
