"""Forecasts for the wrong times, or in the wrong units."""

import numpy as np
import pytest

import reportgen
from reportgen.output.html import plain_conclusion
from tests import sound, toy
from tests.output.reading import words

DAYS, HORIZON = 500, 6


def sales(seed=0, size=100):
    rng = np.random.default_rng(seed)
    expected = size * np.exp(0.3 * sound.remembering(rng, DAYS, 0.5))
    return sound.cut(expected * np.exp(0.03 * rng.standard_normal(DAYS)), {"expected": expected}, 7, HORIZON)


def audit(spoil, data=None):
    return toy.audit(sound.adapter(lambda _, future: spoil(future[..., 0]), HORIZON), data or sales())


@pytest.mark.parametrize(
    ("spoil", "reason", "said"),
    [
        (lambda right: np.roll(right, 1, axis=1), "late", "Moving the forecasts 1 day earlier"),
        (lambda right: np.roll(right, -2, axis=1), "early", "Moving the forecasts 2 days later"),
        (np.log, "logged", "Undoing a logarithm"),
        (np.log10, "logged", "Undoing a logarithm"),
        (lambda right: right / 200, "scale", "Multiplying the forecasts by 200"),
        (lambda right: (right - 100) / 30, "scale", " and adding "),
    ],
)
def test_the_mistake_is_named_with_its_remedy(spoil, reason, said):
    results = audit(spoil)
    assert (results.finding("forecasts-aligned").status, results.finding("forecasts-aligned").reason) == (
        "fail",
        reason,
    )
    assert said in words(results)
    assert "nearly the same forecast" not in words(results)


def test_a_logarithm_undone_once_too_often():
    assert audit(np.exp, sales(size=3)).finding("forecasts-aligned").reason == "exponentiated"


def test_series_that_were_not_scaled_back():
    data = sound.joined([sales(n, 10**n) for n in range(3)])
    data["future"] = data["future"] / 10.0 ** np.arange(3).repeat(len(data["time"]) // 3)[:, None, None]
    assert audit(lambda right: right, data).finding("forecasts-aligned").reason == "series-scale"


def test_the_error_that_is_left_is_that_of_the_moved_forecasts():
    data = sales()
    late, actual = np.roll(data["future"][..., 0], 1, axis=1), data["target"]
    left = np.abs(late[:, 1:] - actual[:, :-1]).mean() / np.abs(late - actual)[:, :-1].mean()
    assert audit(lambda right: np.roll(right, 1, axis=1)).finding("forecasts-aligned").value == pytest.approx(
        left, 1e-4
    )


@pytest.mark.parametrize(
    "spoil", [lambda y: y, lambda y: 1.2 * y, lambda y: 500 + np.sin(y), lambda y: 300 - y],
    ids=["sound", "biased", "unrelated", "reversed"],
)  # fmt: skip
def test_other_forecasts_are_not_called_misaligned(spoil):
    assert audit(spoil).status("forecasts-aligned") == "pass"


def test_repeating_the_last_value_is_not_late():
    data = sound.cut(np.random.default_rng(0).standard_normal(DAYS).cumsum() + 100, {"x": np.zeros(DAYS)}, 7, 1)
    results = toy.audit(sound.adapter(lambda past, _: past[:, -1], 1), data)
    assert results.status("forecasts-aligned") == "pass"
    assert "cannot be tested for lateness" in words(results)


def test_one_wild_value_that_a_shift_would_match_is_no_sign_of_one():
    data = sales()
    data = data | {key: data[key].copy() for key in ("future", "target")}
    data["future"][100, 0] = data["target"][100, 1] = 1e6
    assert audit(lambda right: right, data).status("forecasts-aligned") == "pass"


def test_forecasts_left_in_logarithms_are_not_told_to_retrain():
    rng = np.random.default_rng(0)
    level = rng.normal(6, 0.5, (300, 1))
    data = {"dynamic": level + np.zeros((1, 4)), "target": np.exp(level + 0.05 * rng.normal(size=(300, 2)))}
    results = reportgen.audit(lambda dynamic: dynamic[:, -2:, 0], data)
    said = " ".join(plain_conclusion(results))
    assert results.finding("forecasts-aligned").reason == "logged"
    assert "lower rate" not in said
