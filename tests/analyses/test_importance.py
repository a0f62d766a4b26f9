import numpy as np
import pytest

from reportgen.analyses.horizon import Horizon
from reportgen.analyses.importance import Importance
from reportgen.analyses.selection import Selection
from reportgen.report.report import Report
from tests import toy
from tests.toy import Toy, windows


def test_permutations_match_all_pairs_in_real_units(sound):
    data = windows()
    for name, weight, values in (("tilt", 0.5, data["static"][:, 0]), ("driver", 0.4, data["future"][:, :, 0])):
        expected = 10 * weight * np.abs(values[:, None] - values).mean()
        effect = sound.need(Importance).by_name()[name].effect
        assert effect.change.value == pytest.approx(expected, rel=0.08)
        assert effect.mae_change.low > 0
        assert effect.by_step.mean() == pytest.approx(effect.change.value)
    assert sound.need(Importance).trials >= 512


def test_unused_inputs_and_groups_have_no_effect_and_come_last(sound):
    assert sound.need(Importance).by_name()["noise"].effect.change.value == 0
    assert list(toy.tiers(sound).items())[-2:] == [("noise", "low"), ("past_noise", "low")]


def test_a_group_is_permuted_as_one():
    cancelling = Toy(tilt=0, extra=lambda x: x["static"][:, :1] - x["static"][:, 1:])
    data = windows()
    data["static"][:, 1] = data["static"][:, 0]
    results = toy.audit(cancelling, data, config={"groups": {"both": ["tilt", "static_noise"]}})
    assert results.need(Importance).by_name()["both"].effect.change.value == 0
    assert results.need(Importance).by_name()["tilt"].tier == "high"


def test_an_input_that_is_the_same_in_every_window_is_untestable():
    data = windows()
    data["future"][:, :, 0] = [1, 2, 3, 4]
    results = toy.audit(data=data)
    assert (results.need(Importance).by_name()["driver"].effect, results.need(Importance).by_name()["driver"].tier) == (
        None,
        None,
    )


def test_lag_and_step_effects_land_where_they_were_planted():
    planted = Toy(recall=0, extra=lambda x: x["dynamic"][:, -2:-1, 0] * [0, 0, 1, 0])
    results = toy.audit(planted)
    (block,) = (block for block in results.need(Importance).lags if block.effect.change.value)
    assert (block.newest, block.oldest) == (2, 2)
    assert np.flatnonzero(block.effect.by_step).tolist() == [2]
    assert [(swing.driver, swing.strongest_step) for swing in results.need(Horizon).swings] == [("value", 3)]
    past = Report(results).integrated_gradients.past
    assert (past.lag, past.name) == (2, "value")


def test_selection_weights_are_averaged_and_misstatements_named():
    results = toy.audit(Toy(selection={"dynamic": [0.05, 0.25, 0.7]}))
    selection = results.need(Selection)
    assert [weight.mean for weight in selection.weights.values()] == pytest.approx([0.05, 0.25, 0.7])
    assert (selection.understated, selection.overstated) == (("value",), ("past_noise",))


def test_noise_between_many_steps_is_not_a_swing(wide):
    assert max(d.effect.by_step.max() / d.effect.by_step.min() for d in wide.need(Importance).drivers()) > 2
    assert wide.need(Horizon).swings == ()
