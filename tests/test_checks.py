"""Defects planted in the NumPy stand-in. test_mistakes.py plants one for every check in a real model."""

import numpy as np
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.registry import CHECKS
from reportgen.results.findings import worst_status
from tests import toy
from tests.output.reading import words
from tests.toy import Toy, windows

QUANTILES = (0.1, 0.5, 0.9)


def leaking():
    data = windows()
    data["future"][:, :, 1] = 3 * data["target"] + 1
    return data


def shifted():
    data = windows(seed=1)
    data["static"][:, 0] += 2
    return data


def ripple(inputs):
    """Steep everywhere but tiny, so saliency ranks it first and nothing else does."""
    return 0.02 * np.sin(100 * inputs["static"][:, 1:])


DEFECTS = [
    ("beats-baseline", None, "fail", {"toy": Toy(recall=0, drive=0, tilt=-0.5)}),
    ("forecast-varies", None, "fail", {"toy": Toy(recall=0, drive=0, tilt=1e-4)}),
    ("weights-trained", None, "fail", {"toy": Toy(zero_biases=5)}),
    ("held-out", None, "fail", {"train": windows()}),
    ("target-leak", "future_noise", "fail", {"data": leaking()}),
    ("drift", "tilt", "warn", {"train": shifted()}),
    ("quantiles-calibrated", None, "warn", {"toy": Toy(quantiles=QUANTILES, band=0.02)}),
    ("quantiles-calibrated", None, "warn", {"toy": Toy(quantiles=QUANTILES, band=-0.1)}),
    ("uses-history", None, "warn", {"toy": Toy(recall=0.001)}),
    ("attention-has-pattern", "cross", "warn", {"toy": Toy(sharpness=0.05)}),
    ("attention-matters", "cross", "warn", {"toy": Toy(recall=0.001)}),
    ("heads-differ", "cross", "warn", {"toy": Toy(twin_heads=True)}),
    ("vsn-agrees", "static", "warn", {"toy": Toy(selection={"static": [0.1, 0.9]})}),
    ("methods-agree", None, "warn", {"toy": Toy(extra=ripple)}),
    ("ig-complete", None, "fail", {"toy": Toy(hidden=lambda x: np.sign(x["static"][:, :1].real)), "windows": 8}),
    ("depends-on-weights", None, "fail", {"toy": Toy(learns=False)}),
    ("expectations-met", "value", "warn", {"toy": Toy(recall=0.001), "config": toy.CONFIG}),
]


@pytest.mark.parametrize(("check", "subject", "status", "defect"), DEFECTS, ids=[row[0] for row in DEFECTS])
def test_a_planted_defect_trips_the_check_and_a_sound_model_does_not(sound, check, subject, status, defect):
    assert toy.audit(**defect).finding(check, subject).status == status
    assert worst_status(sound.findings, check) == "pass"


def test_a_sound_model_gets_every_check_and_no_alarm(sound):
    assert tuple(dict.fromkeys(finding.check for finding in sound.findings)) == tuple(CHECKS)
    assert {finding.status for finding in sound.findings} == {"pass", "skipped"}


def test_a_model_as_good_as_a_regression_passes_with_a_note():
    linear = Toy(recall=0)
    data, train = windows(), windows(2000, seed=1)
    for part in (data, train):
        part["target"] = linear.respond(part) + np.random.default_rng(len(part["static"])).normal(
            size=part["target"].shape
        )
    results = toy.audit(linear, data, train=train)
    assert results.finding("beats-baseline").reason == "level"
    assert "which it does not clearly beat" in words(results)


def test_five_windows_cannot_tell():
    results = toy.audit(data=windows(5), train=windows(seed=1), config=toy.CONFIG)
    for check, subject in [
        ("beats-baseline", None),
        ("drift", None),
        ("methods-agree", None),
        ("expectations-met", "value"),
    ]:
        assert (results.finding(check, subject).status, results.finding(check, subject).reason) == (
            "skipped",
            "too-few-windows",
        )
    assert results.need(Accuracy).mae.low is None


def test_flat_heads_are_not_compared():
    assert toy.audit(Toy(sharpness=0.05, twin_heads=True)).finding("heads-differ", "cross").reason == "flat"


def test_thresholds_come_from_the_config():
    finding = toy.audit(config={"thresholds": {"flat_entropy": 0.01}}).finding("attention-has-pattern", "cross")
    assert (finding.status, finding.threshold) == ("warn", 0.01)


def test_a_mistyped_check_does_not_pass_for_a_skipped_one(sound):
    for look_up in (sound.status, sound.findings_of, sound.finding):
        with pytest.raises(reportgen.InputError, match="Did you mean 'beats-baseline'"):
            look_up("beats_baseline")
    with pytest.raises(KeyError, match="It has them on: 'cross'"):
        sound.finding("attention-matters", "other")


def test_a_path_in_place_of_an_audit_is_refused(sound):
    for call in (reportgen.frames, reportgen.metrics, lambda path: reportgen.write(path, sound)):
        with pytest.raises(reportgen.InputError, match="A str is not an audit"):
            call("audit.zip")
