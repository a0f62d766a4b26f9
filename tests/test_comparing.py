import json

import reportgen
from reportgen.output.json_keys import to_json
from tests import toy
from tests.output.reading import words
from tests.toy import Toy


def verdicts(comparison):
    return {driver.name: driver.share.verdict for driver in comparison.drivers}


def test_another_seed_changes_nothing_beyond_the_intervals():
    comparison = reportgen.compare(toy.audit(windows=100), toy.audit(windows=100, seed=1))
    assert set(verdicts(comparison).values()) == {"within-intervals", "same"}
    assert (comparison.mae.verdict, comparison.other_settings, comparison.findings) == ("same", ("seed",), ())
    assert "same weights on the same data" in words(comparison)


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
