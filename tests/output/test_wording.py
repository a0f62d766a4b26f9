from typing import get_args

import numpy as np
import pytest

from reportgen.output.html import _environment, plain_conclusion
from reportgen.results.findings import SkipReason
from reportgen.text import names, numbers
from reportgen.text.durations import duration
from tests import toy
from tests.output.reading import words
from tests.test_checks import DEFECTS
from tests.toy import Toy, windows


def test_a_sound_model(sound):
    text = words(sound)
    for said in (
        "beats the simple alternatives",
        "Attention carries the answer",
        "Cross-attention is sharp",
        "The average hides the pattern",
    ):
        assert said in text
    assert f"miss by {numbers.number(sound.data.accuracy.mae.value)}" in text


def test_a_flawed_model():
    text = words(toy.audit(Toy(recall=0.001, sharpness=0.01, tilt=2, drive=0)))
    for said in (
        "loses to a simple alternative",
        "leans on tilt, and ignores its history",
        "Cross-attention is flat",
        "Do not believe the attention maps",
    ):
        assert said in text


@pytest.mark.parametrize(
    ("check", "status", "defect"), [(c, s, d) for c, _, s, d in DEFECTS], ids=[row[0] for row in DEFECTS]
)
def test_every_problem_is_worded_and_comes_with_advice(check, status, defect):
    results = toy.audit(**defect)
    assert words(results).count("Limits.") >= 9
    assert any(
        line.startswith(f"{status.upper()} {check}") and line.endswith(".") for line in plain_conclusion(results)
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"data": windows(target=None)}, "Accuracy was not tested"),
        ({"data": windows(5)}, "too few independent windows"),
        ({"data": windows(1)}, "too few independent windows"),
        ({"toy": Toy(recall=0, tilt=0, drive=0)}, "nearly the same forecast whatever its inputs"),
        ({"data": windows(dynamic=np.ones((200, 6, 3)))}, "could not be tested"),
        ({"data": windows(target=np.ones((200, 4)))}, "needs at least eight windows that differ"),
        ({"config": {"include_windows": False}}, "no single window’s values are drawn"),
    ],
)
def test_thin_evidence_is_called_that_and_still_renders(options, said, folder):
    import reportgen

    results = toy.audit(**options)
    assert said in words(results)
    reportgen.write(results, "report.html", "report.json", "report.zip")


def test_repeated_findings_are_grouped(wide):
    assert sum(line.startswith("WARN drift") for line in plain_conclusion(wide)) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.number(0.99996), "1.00"),
        (numbers.number(-12345.6), "−12,300"),
        (numbers.number(3.21e-7), "3.21e−7"),
        (numbers.level(1013.24, 12), "1,013.2"),
        (numbers.fixed(-1e-9, 1, "+"), "0.000"),
        (numbers.percent(0.0196, 0.02), "1.96%"),
        (numbers.percent(1e-6), "<0.01%"),
        (numbers.decimal(0.97996, 3, 0.98), "0.97996"),
        (names.shorten("abcdefghijklmnop", 10), "abcdef…nop"),
        (duration("15min", 336), "84 hours"),
        (duration("15min", 1, 4), "15–60 minutes"),
        (names.printable("a\x1b[2J"), "a[U+001B][2J"),
    ],
)
def test_phrasing(text, expected):
    assert text == expected


def test_a_leading_input_without_a_gradient_is_not_called_agreement():
    text = words(toy.audit(Toy(hidden=lambda x: 5 * np.round(x["static"][:, 1:].real))))
    assert "the methods disagree about static_noise" in text
    assert "but has no gradient" in text


def test_a_past_that_matters_at_one_step_only_is_not_called_ignored():
    results = toy.audit(Toy(recall=0, extra=lambda x: x["dynamic"][:, -1:, 0] * [0.03, 0, 0, 0]))
    assert "ignores its history at most steps" in words(results)
    assert [swing.driver for swing in results.judgement.swings] == ["value"]


def test_series_that_share_a_short_period_vouch_for_those_dates_only():
    panel = windows(240, series=np.arange(240) // 4, time=np.datetime64("2030-01-01") + np.arange(240) % 4)
    assert "too short to say that this holds on other dates" in words(toy.audit(data=panel))
    assert "other dates" not in words(toy.audit(data=windows(time=np.datetime64("2030-01-01") + np.arange(200))))


def test_a_strict_cycle_is_not_called_chance():
    data = windows(240)
    peak = np.arange(240) % 8 < 2
    data["dynamic"][:, :, 1] = np.eye(6)[np.where(peak, 0, 5)]
    data["target"] = np.cos((np.arange(240)[:, None] - 0.5) * np.pi / 4).repeat(4, axis=1)
    assert "repeat too regularly" in words(toy.audit(data=data))


def test_an_outer_quantile_is_not_blamed_for_missing_the_actuals():
    results = toy.audit(Toy(quantiles=(0.1, 0.9)))
    assert results.finding("beats-baseline").reason == "not-median"
    assert "Accuracy was not judged" in words(results)


def test_every_reason_to_skip_has_words():
    assert set(get_args(SkipReason)) == set(_environment().get_template("checks.html").module.REASONS)
