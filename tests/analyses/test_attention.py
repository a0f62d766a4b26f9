import numpy as np
import pytest
from scipy import stats

from reportgen.analyses.attention import Attention
from reportgen.analyses.capture.totals import MapTotals
from reportgen.analyses.contrast import Contrast
from reportgen.analyses.heads import Heads
from reportgen.models.description import Layer
from tests import toy
from tests.toy import Toy, windows


def test_entropy_is_taken_before_averaging(sound):
    scores, cross = Toy().attend(windows(), 5.0), sound.need(Attention).by_name()["cross"]
    by_head = stats.entropy(scores, axis=2).mean(axis=0) / np.log(toy.LOOKBACK)
    np.testing.assert_allclose(cross.head_entropy, by_head, rtol=1e-4)
    assert cross.entropy == pytest.approx(by_head.mean(), rel=1e-4)
    assert cross.entropy_of_mean > 0.98
    assert cross.mean_hides_pattern
    assert cross.sharp


def test_head_similarity_is_the_cosine_of_differences_from_uniform(sound):
    first, second = (Toy().attend(windows(), 5.0)[:, head].ravel() - 1 / toy.LOOKBACK for head in (0, 1))
    assert sound.need(Heads).layers["cross"].closest == pytest.approx(
        first @ second / np.linalg.norm(first) / np.linalg.norm(second), abs=1e-5
    )


def test_uniform_ablation_and_activation_patching(sound):
    data, cross = windows(), sound.need(Attention).by_name()["cross"]
    values = data["dynamic"][:, :, 0]
    recalled = (Toy().attend(data, 5.0)[:, 0] * values).sum(axis=1)
    assert cross.uniform.change.value == pytest.approx(10 * np.abs(recalled - values.mean(axis=1)).mean(), rel=1e-4)
    between_windows = 10 * np.abs(recalled[:, None] - recalled).mean()
    assert [effect.change.value for effect in cross.heads_patched] == pytest.approx([between_windows, 0], rel=0.1)
    assert sound.need(Heads).layers["cross"].needed == 1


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
    contrast = toy.audit(data=data).need(Contrast)
    ranked, scores = np.argsort(data["target"].mean(axis=1)), Toy().attend(data, 5.0).mean(axis=1)
    np.testing.assert_allclose(contrast.maps.high[0], scores[ranked[-50:]].mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(contrast.maps.low[0], scores[ranked[:50]].mean(axis=0), atol=1e-5)
    assert contrast.maps.verdict == "differs"
    assert [own.feature for own in contrast.features if own.beyond_chance] == ["static_noise"]


def test_contrast_finds_one_by_chance_about_one_time_in_twenty():
    found = []
    for seed, noise in enumerate(np.random.default_rng(0).normal(size=(300, 60, 4))):
        contrast = toy.start(data=windows(60, seed + 1, target=noise)).need(Contrast)
        found.append(contrast.maps.p_value <= 0.05)
    assert 0.02 < np.mean(found) < 0.08
