import numpy as np
import pytest

from reportgen import InputError
from reportgen.analyses.reruns import Reruns
from tests import toy
from tests.output.reading import words
from tests.toy import Toy


def alarms(results):
    found = [f for f in results.findings if f.check == "stable-across-runs"]
    return {f.subject: f.reason or "tier" for f in found if f.status == "warn"}


@pytest.mark.parametrize(
    ("rerun", "expected"),
    [
        (Toy(tilt=0.55, drive=0.35), {}),
        (Toy(drive=0.005), {"driver": "tier"}),
        (Toy(tilt=-0.5), {"tilt": "opposite"}),
        (Toy(drive=0, extra=lambda x: 0.4 * np.abs(x["future"][:, :, 0]) * 1.6), {"driver": "unlike"}),
    ],
)
def test_a_driver_that_changes_in_any_rerun_is_named(rerun, expected):
    results = toy.audit(reruns=[Toy(tilt=0.45), rerun])
    assert alarms(results) == expected
    assert (results.verdict.explanations == "caution") == bool(expected)
    assert ("Not for" if expected else "no driver clearly changed") in words(results)


def test_an_effect_just_across_a_tiers_edge_is_the_same_explanation():
    results = toy.audit(Toy(drive=0.018), reruns=[Toy(drive=0.026)])
    (rerun,) = results.need(Reruns).runs
    assert (toy.tiers(results)["driver"], rerun.ratings["driver"].tier) == ("low", "moderate")
    assert not alarms(results)


def test_maps_survive_or_do_not():
    assert "maps of cross survive retraining" in words(toy.audit(reruns=[Toy(sharpness=4)]))
    assert "do not survive retraining" in words(toy.audit(reruns=[Toy(sharpness=-5)]))


def test_the_same_model_again_is_no_retraining():
    with pytest.raises(InputError, match="another seed"):
        toy.audit(reruns=[Toy()])


@pytest.mark.parametrize(
    ("effect", "expected"), [(-2.5, {}), (3, {"future_noise": "when-on"}), (0, {"future_noise": "when-on"})]
)
def test_a_rare_flag_is_judged_by_what_it_does_when_on(effect, expected):
    data = toy.windows()
    data["future"][:, :, 1] = data["future"][:, :, 1] > 2.7
    first, second = (Toy(extra=lambda x, size=size: size * x["future"][:, :, 1]) for size in (-3, effect))
    assert alarms(toy.audit(first, data, reruns=[second])) == expected
