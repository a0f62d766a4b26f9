import ast
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.analysis import INAPPLICABLE, Requirement
from reportgen.analyses.horizon import Horizon
from reportgen.analyses.registry import ANALYSES, CHECKS, checks_of
from reportgen.data.frequency import Frequency
from reportgen.output.html import _environment, plain_conclusion
from reportgen.text import names, numbers
from reportgen.text.times import duration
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
    assert f"miss by {numbers.number(sound.need(Accuracy).mae.value)}" in text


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
@pytest.mark.slow
def test_thin_evidence_is_called_that_and_still_renders(options, said, folder):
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
        (duration(Frequency.parse("15min"), 336), "84 hours"),
        (duration(Frequency.parse("15min"), 1, 4), "15–60 minutes"),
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
    assert [swing.driver for swing in results.need(Horizon).swings] == ["value"]


def test_series_that_share_a_short_period_vouch_for_those_dates_only():
    panel = windows(240, series=np.arange(240) // 4, time=np.datetime64("2030-01-01") + np.arange(240) % 4)
    assert "too short to say that this holds on other dates" in words(
        toy.audit(data=panel, train=windows(seed=1), config={"step": "1d"})
    )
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


def reasons_to_skip(analysis):
    """The codes that its source gives to `skip`, to `Absent`, or to a requirement."""

    def codes(node):
        if isinstance(node, ast.Constant):
            return [node.value]
        if isinstance(node, ast.IfExp):
            return codes(node.body) + codes(node.orelse)
        if isinstance(node, ast.BoolOp):
            return [code for value in node.values for code in codes(value)]
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "gap_reason":
            return [f"{capability.value}-{how}" for capability in node.args[1:] for how in ("missing", "failed")]
        return []

    found = {required.reason for required in analysis.requires if isinstance(required, Requirement)}
    for path in Path(analysis.module("checks").__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("skip", "Absent"):
                found.update(codes(node.args[0]))
    return found


def test_every_reason_to_skip_has_words():
    given = {code for analysis in ANALYSES.values() if checks_of(analysis) for code in reasons_to_skip(analysis)}
    indirect = {"later-check", "failed", "no-attention", "no-weights"}
    stored_only = {"no-future"}  # no check gives it any more
    never_shown = {*INAPPLICABLE, "integration-missing"}  # whatever has gradients can be integrated
    assert given - never_shown | indirect | stored_only == set(_environment().globals["REASONS"])


def test_every_check_has_words():
    assert _environment().globals["CHECKS"].keys() == CHECKS.keys()
