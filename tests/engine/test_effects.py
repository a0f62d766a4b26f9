import numpy as np
import pytest

from reportgen.views.report import Report
from tests import toy
from tests.toy import Toy, windows


def test_swaps_match_all_pairs_in_real_units(sound):
    data = windows()
    for name, weight, values in (("tilt", 0.5, data["static"][:, 0]), ("driver", 0.4, data["future"][:, :, 0])):
        expected = 10 * weight * np.abs(values[:, None] - values).mean()
        effect = sound.effects.named(name).effect
        assert effect.shift.value == pytest.approx(expected, rel=0.08)
        assert effect.mae_change.low > 0
        assert effect.by_step.mean() == pytest.approx(effect.shift.value)
    assert sound.effects.swaps >= 512


def test_unused_inputs_and_groups_have_no_effect_and_come_last(sound):
    assert sound.effects.named("noise").effect.shift.value == 0
    assert list(toy.tiers(sound).items())[-2:] == [("noise", "low"), ("past_noise", "low")]


def test_a_group_is_swapped_as_one():
    cancelling = Toy(tilt=0, extra=lambda x: x["static"][:, :1] - x["static"][:, 1:])
    data = windows()
    data["static"][:, 1] = data["static"][:, 0]
    results = toy.audit(cancelling, data, config={"groups": {"both": ["tilt", "static_noise"]}})
    assert results.effects.named("both").effect.shift.value == 0
    assert results.judgement.tier("tilt") == "high"


def test_an_input_that_is_the_same_in_every_window_is_untestable():
    data = windows()
    data["future"][:, :, 0] = [1, 2, 3, 4]
    results = toy.audit(data=data)
    assert (results.effects.named("driver").effect, results.judgement.tier("driver")) == (None, None)


def test_lag_and_step_effects_land_where_they_were_planted():
    planted = Toy(recall=0, extra=lambda x: x["dynamic"][:, -2:-1, 0] * [0, 0, 1, 0])
    results = toy.audit(planted)
    (block,) = (block for block in results.effects.lags if block.effect.shift.value)
    assert (block.newest, block.oldest) == (2, 2)
    assert np.flatnonzero(block.effect.by_step).tolist() == [2]
    assert [(swing.driver, swing.strongest_step) for swing in results.judgement.swings] == [("value", 3)]
    assert (Report(results).integrated.past.lag, Report(results).integrated.past.name) == (2, "value")


def test_selection_weights_are_averaged_and_misstatements_named():
    results = toy.audit(Toy(selection={"dynamic": [0.05, 0.25, 0.7]}))
    selection = results.judgement.selection
    assert [weight.mean for weight in results.selection.weights] == pytest.approx([0.05, 0.25, 0.7])
    assert (selection.understated, selection.overstated) == (("value",), ("past_noise",))


def test_noise_between_many_steps_is_not_a_swing(wide):
    assert max(d.effect.by_step.max() / d.effect.by_step.min() for d in wide.effects.drivers()) > 2
    assert wide.judgement.swings == ()
