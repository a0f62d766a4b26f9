import numpy as np
import pytest
from scipy import stats

from reportgen.measure.capture import read_tensors
from reportgen.measure.forecasts import measure_forecasts
from reportgen.measure.maps import MapTotals
from reportgen.measure.quarters import split_quarters
from reportgen.progress import silent
from reportgen.results.model import Layer
from reportgen.summarise.contrast import summarise_contrast
from reportgen.summarise.scope import Scope
from tests import toy
from tests.toy import Toy, windows


def test_entropy_is_taken_before_averaging(sound):
    scores, cross = Toy().attend(windows(), 5.0), sound.cross[0]
    by_head = stats.entropy(scores, axis=2).mean(axis=0) / np.log(toy.LOOKBACK)
    np.testing.assert_allclose(sound.heads[0].entropy, by_head, rtol=1e-4)
    assert cross.entropy == pytest.approx(by_head.mean(), rel=1e-4)
    assert cross.entropy_of_mean > 0.98
    assert sound.judgement.layers["cross"].mean_hides_pattern
    assert sound.judgement.layers["cross"].sharp


def test_head_similarity_is_the_cosine_of_departures(sound):
    first, second = (Toy().attend(windows(), 5.0)[:, head].ravel() - 1 / toy.LOOKBACK for head in (0, 1))
    assert sound.heads[0].closest == pytest.approx(
        first @ second / np.linalg.norm(first) / np.linalg.norm(second), abs=1e-5
    )


def test_forcing_uniform_and_removing_heads(sound):
    data = windows()
    values = data["dynamic"][:, :, 0]
    recalled = (Toy().attend(data, 5.0)[:, 0] * values).sum(axis=1)
    assert sound.cross[0].uniform.shift.value == pytest.approx(
        10 * np.abs(recalled - values.mean(axis=1)).mean(), rel=1e-4
    )
    between_windows = 10 * np.abs(recalled[:, None] - recalled).mean()
    assert [effect.shift.value for effect in sound.heads[0].removal] == pytest.approx([between_windows, 0], rel=0.1)
    assert sound.judgement.layers["cross"].needed_heads == 1


def test_a_causal_mask_alone_is_not_a_pattern():
    causal = (np.tri(5) / np.arange(1, 6)[:, None])[None, None].astype("f4")
    totals = MapTotals(Layer("own", "other", 1, 5, 5, "positions", "positions", visible_keys=(1, 2, 3, 4, 5)))
    totals.add(causal, causal)
    assert totals.entropy_over(None) == pytest.approx(1)


@pytest.mark.parametrize(("shift", "symmetry"), [(0, 1), (1, -0.25)])
def test_symmetry(shift, symmetry):
    totals = MapTotals(Layer("short", "short", 1, 5, 5, "decoder", "decoder"))
    totals.add(np.roll(np.eye(5, dtype="f4"), shift, axis=1)[None, None], None)
    assert totals.symmetry() == pytest.approx(symmetry)


def test_contrast_finds_a_planted_difference():
    data = windows()
    data["target"] = data["target"] + 9 * (
        data["dynamic"][:, :3, 1].sum(axis=1, keepdims=True) + data["static"][:, 1:] / 3
    )
    results = toy.audit(data=data)
    contrast, flags = results.contrast, results.judgement.contrast
    ranked, scores = np.argsort(data["target"].mean(axis=1)), Toy().attend(data, 5.0).mean(axis=1)
    np.testing.assert_allclose(contrast.maps.high[0], scores[ranked[-50:]].mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(contrast.maps.low[0], scores[ranked[:50]].mean(axis=0), atol=1e-5)
    assert flags.maps == "differs"
    assert flags.beyond_chance == ("static_noise",)


def test_contrast_finds_one_by_chance_about_one_time_in_twenty():
    found = []
    for seed, noise in enumerate(np.random.default_rng(0).normal(size=(300, 60, 4))):
        plan, probe = toy.plan(windows(60, seed + 1, target=noise)), Toy().probe()
        forecasts = measure_forecasts(plan, probe, silent)
        quarters = split_quarters(plan, forecasts)
        maps = read_tensors(plan, probe, 0, quarters, 0, [], silent).quarters
        found.append(summarise_contrast(plan, quarters, maps, Scope(plan, forecasts)).maps.p_value <= 0.05)
    assert 0.02 < np.mean(found) < 0.08
