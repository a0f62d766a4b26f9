"""Intervals and p-values over blocks, against closed forms."""

import numpy as np
import pytest
from scipy import stats

from reportgen.stats.estimate import Estimate
from reportgen.stats.jackknife import MAX_BLOCKS, Blocks, effective_blocks, ratio
from reportgen.stats.lingering import widening
from tests.sound import remembering

EQUAL = np.repeat(np.arange(12), 5)
SIZES = np.array([3, 4, 5, 6, 8, 8, 10, 12, 14, 16, 20, 24])
UNEQUAL = np.repeat(np.arange(12), SIZES)


def normal(*shape):
    return np.random.default_rng(0).normal(0.2, size=shape)


@pytest.fixture
def unwidened(monkeypatch):
    monkeypatch.setattr("reportgen.stats.jackknife.widening", lambda influence: (1, influence.shape[-1] - 1))


@pytest.mark.parametrize("memory", [0, 0.5, 0.8])
def test_widening_follows_the_long_run_variance_of_an_autoregression(memory):
    rng = np.random.default_rng(0)
    factors, _ = widening(np.array([remembering(rng, 192, memory) for _ in range(200)]))
    assert 0.95 <= np.median(factors) / np.sqrt((1 + memory) / (1 - memory)) <= 1.3


@pytest.mark.usefixtures("unwidened")
def test_a_ratio_has_the_interval_of_its_residuals():
    bottom = 5 + normal(60)
    top, blocks = 2 * bottom + np.random.default_rng(1).normal(size=60), Blocks(EQUAL)
    found = blocks.ratio(top, bottom)
    residuals = (top - found.value * bottom).reshape(12, 5).mean(axis=1) / bottom.mean()
    assert found.value == pytest.approx(top.sum() / bottom.sum())
    assert found.bounds() == pytest.approx(stats.ttest_1samp(found.value + residuals, 0).confidence_interval())


@pytest.mark.usefixtures("unwidened")
@pytest.mark.parametrize("steps", [(), (4,)])
@pytest.mark.parametrize("expected", [0, 0.9])
def test_equal_blocks_give_the_t_test_on_their_means(steps, expected):
    values, blocks = normal(60, *steps), Blocks(EQUAL)
    theirs = stats.ttest_1samp(values.reshape(12, -1).mean(axis=1), expected)
    assert blocks.mean(values).value == pytest.approx(values.mean())
    assert blocks.mean(values).bounds() == pytest.approx(tuple(theirs.confidence_interval()))
    assert blocks.p_value(values, expected) == pytest.approx(theirs.pvalue)


@pytest.mark.usefixtures("unwidened")
def test_unequal_blocks_give_the_error_of_leaving_each_out():
    values = normal(len(UNEQUAL))
    changes = np.array([values.mean() - values[block != UNEQUAL].mean() for block in range(12)])
    np.testing.assert_allclose(ratio(np.bincount(UNEQUAL, values), SIZES)[1], changes)
    kish = SIZES.sum() ** 2 / np.square(SIZES).sum()
    assert effective_blocks(SIZES) == pytest.approx(kish)
    estimate, error = Blocks(UNEQUAL).mean(values), np.sqrt(11 / 12 * np.square(changes).sum())
    assert estimate.value == pytest.approx(values.mean())
    assert estimate.bounds() == pytest.approx(stats.t.interval(0.95, kish - 1, values.mean(), error))
    assert [Blocks(UNEQUAL).p_value(values, end) for end in estimate.bounds()] == pytest.approx([0.05, 0.05])


def test_intervals_cover_when_unequal_blocks_each_have_a_level_of_their_own():
    rng, blocks = np.random.default_rng(0), Blocks(UNEQUAL)
    draws = rng.normal(size=(1000, 12))[:, UNEQUAL] + rng.normal(size=(1000, len(UNEQUAL)))
    assert 0.93 <= np.mean([blocks.mean(values).covers(0) for values in draws]) <= 0.99


def test_gaps_count_as_values_that_were_never_there():
    values = normal(60, 4)
    values[np.random.default_rng(1).random(values.shape) < 0.2] = np.nan
    values[EQUAL == 3] = np.nan
    present = ~np.isnan(values)
    gapped, dense = Blocks(EQUAL), Blocks(EQUAL[present.nonzero()[0]])
    assert gapped.mean(values).value == pytest.approx(np.nanmean(values))
    assert gapped.mean(values).low is not None
    assert gapped.mean(values).bounds() == pytest.approx(dense.mean(values[present]).bounds())
    assert gapped.p_value(values, 0) == pytest.approx(dense.p_value(values[present], 0))


@pytest.mark.parametrize(
    ("codes", "present"),
    [(np.arange(29), 29), (np.arange(60) // 30, 60), (np.arange(100).clip(max=19), 100), (np.arange(120) // 20, 40)],
    ids=["few windows", "few blocks", "one block holds most", "gaps empty most blocks"],
)
def test_too_little_gives_a_mean_and_no_interval(codes, present):
    values = normal(len(codes))
    values[present:] = np.nan
    estimate = Blocks(codes).mean(values)
    assert (estimate.value, estimate.low, estimate.high) == (pytest.approx(values[:present].mean()), None, None)
    assert np.isnan(Blocks(codes).p_value(values, 0))


def test_an_interval_stays_within_what_is_possible():
    rare, blocks = 1.0 * (EQUAL == 0), Blocks(EQUAL)
    assert blocks.mean(rare).low < 0
    assert blocks.mean(rare, floor=0).bounds() == (0, blocks.mean(rare).high)
    assert 0 < blocks.share(1 - rare).low < blocks.mean(1 - rare).low
    assert blocks.share(1 - rare).high == 1


def test_a_constant_is_certain():
    values, blocks = np.full(60, 2.0), Blocks(EQUAL)
    assert vars(blocks.mean(values)) == vars(Estimate(2, 2, 2))
    assert (blocks.p_value(values, 2), blocks.p_value(values, 3)) == (1, 0)


@pytest.mark.usefixtures("unwidened")
def test_too_many_blocks_merge_with_their_neighbours():
    values, blocks = normal(3 * MAX_BLOCKS), Blocks(7 * np.arange(3 * MAX_BLOCKS) + 100)
    assert blocks.count == MAX_BLOCKS
    assert blocks.p_value(values, 0.2) == pytest.approx(stats.ttest_1samp(values.reshape(-1, 3).mean(1), 0.2).pvalue)
