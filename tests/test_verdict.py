"""The two verdicts, and the gate."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import reportgen
from reportgen.cli.main import run
from reportgen.output.html import plain_conclusion
from reportgen.output.json_keys import to_json
from reportgen.verdict.judge import concluded
from tests import toy
from tests.output.reading import words
from tests.toy import Toy, windows


def with_status(results, statuses):
    findings = tuple(replace(found, status=statuses.get(found.check, found.status)) for found in results.findings)
    return concluded(replace(results, findings=findings))


@pytest.mark.parametrize(
    ("statuses", "model", "explanations"),
    [
        ({}, "clear", "clear"),
        ({"drift": "warn"}, "caution", "clear"),
        ({"drift": "warn", "forecasts-possible": "warn", "beats-baseline": "fail"}, "stop", "clear"),
        ({"heads-differ": "warn"}, "clear", "caution"),
        ({"ig-complete": "fail"}, "clear", "stop"),
        ({"attention-faithful": "warn"}, "clear", "stop"),
        ({"forecast-varies": "fail"}, "stop", "unknown"),
    ],
)
def test_the_verdicts_follow_the_findings_and_every_output_agrees(sound, statuses, model, explanations):
    results = with_status(sound, statuses)
    assert json.loads(to_json(results))["verdict"] == {"model": model, "explanations": explanations}
    for level, line in zip((model, explanations), plain_conclusion(results), strict=False):
        assert line[2:].startswith(level.capitalize())
        assert line in words(results)


@pytest.mark.parametrize(("data", "explanations"), [(windows(target=None), "clear"), (windows(5), "unknown")])
def test_no_accuracy_is_no_all_clear(data, explanations):
    verdict = toy.audit(data=data).verdict
    assert (verdict.model, verdict.explanations) == ("unknown", explanations)


def test_an_invalid_test_vouches_for_no_accuracy():
    text = words(toy.audit(train=windows()))
    assert "beats the simple alternatives" not in text
    assert "its lead means nothing" in text


def test_a_verdict_says_when_overlap_was_not_tested():
    assert "Overlap with training was not tested" in plain_conclusion(toy.audit())[0]


def test_a_head_that_points_away_from_what_drives_the_forecast_is_not_believed():
    def least_attended(inputs):
        return 3 * (inputs["dynamic"][:, :, 0] * (1 - inputs["dynamic"][:, :, 1])).sum(axis=1, keepdims=True)

    results = toy.audit(Toy(extra=least_attended))
    assert (results.finding("attention-faithful", "cross").reason, results.conclusion.attention) == (
        "steps",
        "misleading",
    )


def test_an_audit_of_format_1_vouches_for_nothing_that_it_did_not_test():
    results = reportgen.read(Path(__file__).parent / "data" / "format-1.zip")
    text = words(results)
    assert {results.verdict.model, results.verdict.explanations} <= {"unknown", "stop"}
    assert (
        "The forecast does not just repeat the last value” was not tested: the audit was made before this check existed"
        in text
    )
    assert "No window is an exact copy of a training window" in text
    assert "believe the maps" not in text


@pytest.mark.parametrize(
    ("gate", "status", "said"),
    [
        (["fail"], 0, "Wrote"),
        (["target-leak", "Weak_Spots"], 0, "Wrote"),
        (["fail", "heads-differ"], 1, "heads-differ (warn)"),
        (["held-out"], 1, "held-out (not made)"),
        (["held-ot"], 2, "Did you mean 'held-out'"),
    ],
)
def test_the_gate_takes_levels_and_checks(folder, capsys, gate, status, said):
    reportgen.write(toy.audit(Toy(twin_heads=True)), "a.zip")
    assert run(["render", "a.zip", "-o", "a.json", *(f"--fail-on={word}" for word in gate)]) == status
    assert said in "".join(capsys.readouterr())
