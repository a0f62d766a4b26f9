import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import signal

import reportgen
from reportgen.analyses.accuracy import Accuracy, Segments
from reportgen.cli.main import run
from reportgen.comparison.pairing import pair
from reportgen.output.json_keys import to_json
from reportgen.results.findings import Finding
from tests import toy
from tests.output.reading import words
from tests.toy import Toy


def verdicts(comparison):
    return {driver.name: driver.share.verdict for driver in comparison.drivers}


def test_another_seed_changes_nothing_beyond_the_intervals():
    comparison = reportgen.compare(toy.audit(windows=100), toy.audit(windows=100, seed=1))
    assert set(verdicts(comparison).values()) == {"within-intervals", "same"}
    assert (comparison.mae.verdict, comparison.other_settings, comparison.findings) == ("same", ("seed",), ())
    assert "same model on the same data" in words(comparison)


def test_a_model_that_lost_its_memory():
    comparison = reportgen.compare(toy.audit(), toy.audit(Toy(recall=0.001)))
    assert (comparison.mae.verdict, verdicts(comparison)["value"], comparison.layers[0].share.verdict) == (
        "higher",
        "lower",
        "lower",
    )
    assert ("uses-history", "pass", "warn") in [
        (change.check, change.before, change.after) for change in comparison.findings
    ]
    assert "The tier of value and marker has clearly changed" in words(comparison)


def test_other_features_data_and_units(sound):
    comparison = reportgen.compare(sound, toy.audit(data=toy.windows(seed=2, static_names=["slope", "static_noise"])))
    assert (verdicts(comparison)["tilt"], verdicts(comparison)["slope"], verdicts(comparison)["value"]) == (
        "only-before",
        "only-after",
        "within-intervals",
    )
    assert json.loads(to_json(comparison))["mae"]["verdict"] == "cannot-tell"
    assert "The data differ" in words(comparison)


def off_by(bias, data=None):
    return toy.audit(Toy(extra=lambda x: bias), data)


def test_a_small_gain_in_every_block_is_seen_though_the_intervals_overlap():
    data = toy.windows()
    data["target"] += np.random.default_rng(0).exponential(1, (200, 1))
    before, after = off_by(0, data), off_by(0.02, data)
    assert before.need(Accuracy).mae.low < after.need(Accuracy).mae.value
    comparison = reportgen.compare(before, after)
    assert comparison.pairing.mae.value == pytest.approx(
        after.need(Accuracy).mae.value - before.need(Accuracy).mae.value
    )
    assert (comparison.verdict, reportgen.compare(after, before).verdict) == ("better", "worse")
    assert f"lower in {comparison.pairing.blocks} of {comparison.pairing.blocks} blocks" in words(comparison)
    assert "Its audit still has" in words(comparison)


def test_the_paired_interval_covers_no_change(sound):
    def with_errors(errors):
        segments = Segments(np.full(240, 5), np.arange(240.0), errors, errors, None, 12)
        return replace(sound, analyses={"accuracy": replace(sound.need(Accuracy), segments=segments)})

    rng, covered = np.random.default_rng(0), []
    for errors in signal.lfilter([1], [1, -0.7], rng.normal(size=(300, 2, 240))):
        low, high = pair(*map(with_errors, errors)).mae.bounds()
        covered.append(low < 0 < high)
    assert 0.9 < np.mean(covered) < 0.99


def test_a_model_with_another_input_is_still_paired_and_other_targets_are_not():
    data = toy.windows()
    wider = data | {"static": np.hstack([data["static"], data["static"][::-1, :1]]), "static_names": list("abc")}
    model = Toy(selection={})
    assert reportgen.compare(off_by(0.3), toy.audit(model, wider)).verdict == "better"
    assert reportgen.compare(off_by(0.3), toy.audit(data=toy.windows(seed=2))).pairing is None


def test_a_gain_that_comes_with_a_failure_is_no_improvement():
    before, after = off_by(0.05), off_by(0)
    leaking = tuple(replace(f, status="fail") if f.check == "target-leak" else f for f in after.findings)
    assert reportgen.compare(before, after).verdict == "better"
    assert reportgen.compare(before, replace(after, findings=leaking)).verdict == "worse"


def test_a_lower_error_on_a_test_that_stays_invalid_is_unknown():
    def invalid(results):
        return replace(results, findings=(Finding("held-out", None, "fail", 1, 0.02), *results.findings[1:]))

    comparison = reportgen.compare(invalid(off_by(0.05)), invalid(off_by(0)))
    assert (comparison.verdict, comparison.mae.verdict) == ("unknown", "lower")


def test_a_prediction_interval_that_collapses_is_worse_though_the_median_is_the_same():
    before, after = (toy.audit(Toy(quantiles=(0.1, 0.5, 0.9), band=band)) for band in (0.05, 0.001))
    comparison = reportgen.compare(before, after)
    assert (comparison.verdict, comparison.mae.verdict) == ("worse", "same")
    assert "risen for the range" in words(comparison)


def test_rare_large_errors_are_not_called_the_same():
    blowing_up = toy.audit(Toy(hidden=lambda x: 9.0 * (x["static"][:, 1:].real > 2.3)))
    assert reportgen.compare(off_by(0), blowing_up).verdict in ("worse", "unknown")


def test_the_gate_trips_on_worse_alone(folder):
    reportgen.write(off_by(0), "good.zip")
    reportgen.write(off_by(0.05), "poor.zip")
    gated = ["-o", "c.json", "--fail-on", "worse"]
    assert [run(["compare", *names, *gated]) for names in permutations(["good.zip", "poor.zip"])] == [1, 0]
    assert run(["compare", "good.zip", "good.zip", *gated, "--fail-on", "warn"]) == 2


def test_the_gate_trips_on_a_comparison_that_cannot_tell(folder, capsys):
    reportgen.write(off_by(0), "march.zip")
    reportgen.write(off_by(0, toy.windows(seed=2)), "april.zip")
    assert run(["compare", "march.zip", "april.zip", "-o", "c.json", "--fail-on", "worse"]) == 1
    assert "verdict: unknown. It passes only what could be judged" in capsys.readouterr().out


def test_one_wild_actual_value_hides_no_change():
    data = toy.windows()
    data["target"][100, 2] = 1e9
    assert reportgen.compare(off_by(0, data), off_by(0.3, data)).verdict == "worse"


def test_a_mended_failure_excuses_a_higher_error_only_if_the_earlier_test_was_unfair():
    def failing(check):
        results = off_by(0)
        return replace(results, findings=(Finding(check, None, "fail", 1, 0.02), *results.findings))

    after = replace(off_by(50), findings=(Finding("held-out", None, "pass", 0, 0.02), *off_by(0).findings))
    verdicts = [reportgen.compare(failing(check), after).verdict for check in ("weights-trained", "held-out")]
    assert verdicts == ["worse", "mixed"]


def test_a_step_is_the_same_however_it_is_spelt():
    audits = [toy.audit(config={"step": step}) for step in ("1h", "60min", "2h")]
    assert [reportgen.compare(audits[0], other).verdict for other in audits[1:]] == ["same", "unknown"]


def test_rounding_is_no_change_where_windows_are_too_few_for_intervals():
    results = toy.audit(data=toy.windows(12))
    accuracy = results.analyses["accuracy"]
    rounded = replace(accuracy, mae=accuracy.mae.times(1 + 1e-15))
    assert rounded.mae.value != accuracy.mae.value
    assert (
        reportgen.compare(results, replace(results, analyses=results.analyses | {"accuracy": rounded})).verdict
        == "same"
    )
