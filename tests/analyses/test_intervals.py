import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from reportgen.backtest.blocks import choose_blocks
from reportgen.backtest.chains import find_chains
from reportgen.backtest.timeline import arrange
from reportgen.experiment.interventions import effect_of
from reportgen.experiment.permutation import Part, permute
from reportgen.stats.jackknife import Blocks
from reportgen.stats.sampling import stratified
from reportgen.stats.summaries import mean_difference
from tests import coverage, toy

LOOKBACK, HORIZON, TRIALS = 12, 12, 150


def overlapping(rng, count, memory):
    """Windows a step apart over a unit-variance AR(1) series, and each one's MAE when forecasting zero."""
    series = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=count + LOOKBACK + HORIZON + 199))[
        200:
    ]
    cuts = sliding_window_view(series, LOOKBACK + HORIZON)
    return cuts[:, :LOOKBACK, None], np.abs(cuts[:, LOOKBACK:]).mean(axis=1)


def blocks_of(past):
    return Blocks(choose_blocks(arrange(len(past), HORIZON, past=past.astype("f4"))))


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("design", coverage.DESIGNS)
def test_every_kind_of_interval_covers(design):
    """The slack is for so few trials. benchmarks/coverage.py makes enough of them to hold each to 90%."""
    covered = coverage.coverage(design, 80)
    assert min(covered.values()) >= 0.85, covered
    assert np.mean(list(covered.values())) >= 0.92


@pytest.mark.parametrize(("count", "memory", "shuffled"), [(600, 0.8, True), (400, 0.0, False)])
def test_intervals_cover_on_overlapping_windows_where_ignoring_the_overlap_does_not(count, memory, shuffled):
    rng, blocked, plain = np.random.default_rng(0), [], []
    for _ in range(TRIALS):
        past, errors = overlapping(rng, count, memory)
        order = rng.permutation(count) if shuffled else np.arange(count)
        blocked.append(covers(blocks_of(past[order]).mean(errors[order]), np.sqrt(2 / np.pi)))
        if len(plain) < 50:
            plain.append(covers(Blocks(rng.permutation(count) % 50).mean(errors), np.sqrt(2 / np.pi)))
    assert 0.9 <= np.mean(blocked) <= 1
    assert np.mean(plain) < 0.7


def test_permutation_intervals_cover_on_overlapping_windows():
    """Permuting `driver` changes the forecast by 0.4 |a - b|, for two independent standard normal values."""
    rng, covered = np.random.default_rng(1), []
    for seed in range(100):
        data = toy.windows(400, seed)
        series = signal.lfilter([0.6], [1, -0.8], rng.normal(size=500))[90:]
        cuts = sliding_window_view(series, toy.LOOKBACK + toy.HORIZON)[:400]
        data["dynamic"][:, :, 2], data["future"][:, :, 0] = cuts[:, : toy.LOOKBACK], cuts[:, toy.LOOKBACK :]
        data["time"] = np.datetime64("2030-01-01T00") + np.arange(400)
        experiment = toy.start(toy.Toy().adapter(batch=512), data, config={"step": "1h"}, seed=seed).experiment
        (change,) = permute(experiment, [Part(("driver",))]).values()
        covered.append(covers(effect_of(experiment, change).change, 0.4 * 2 / np.sqrt(np.pi)))
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("stride", [1, 3])
def test_shuffled_windows_of_two_series_are_put_back_in_order(stride):
    rng = np.random.default_rng(0)
    past = np.concatenate([overlapping(rng, 150, 0.5)[0][::stride] for _ in range(2)]).astype("f4")
    order = rng.permutation(len(past))
    chains = find_chains(past[order])
    assert chains.stride == stride
    assert len(set(chains.chain)) == 2
    np.testing.assert_array_equal(chains.position, stride * (order % (len(past) // 2)))


def test_independent_or_identical_windows_form_no_chains():
    assert find_chains(np.random.default_rng(0).normal(size=(50, 8, 2)).astype("f4")) is None
    assert find_chains(np.ones((50, 8, 2), "f4")) is None


def test_series_with_the_same_dates_share_their_blocks():
    time = np.tile(np.datetime64("2030-01-01T00") + np.arange(500), 2)
    data = {
        "dynamic": np.random.default_rng(0).normal(size=(1000, 6, 1)),
        "time": time,
        "series": np.repeat(["a", "b"], 500),
    }
    blocks = toy.backtest(data, config={"step": "1h"})[0].block_of
    np.testing.assert_array_equal(blocks[:500], blocks[500:])
    assert set(np.bincount(blocks[:500])) == {4}


def test_many_windows_that_all_overlap_cannot_tell():
    rng = np.random.default_rng(0)
    past, errors = overlapping(rng, 32, 0.5)
    assert blocks_of(past).mean(errors).low is None


@given(st.integers(2, 30), st.integers(0, 99))
def test_spread_is_the_mean_difference_over_all_pairs(count, seed):
    values = np.random.default_rng(seed).normal(size=(count, 3))
    assert mean_difference(values) == pytest.approx(np.abs(values[:, None] - values).mean() * count / (count - 1))


@given(st.integers(1, 500), st.integers(1, 500))
def test_a_sample_has_no_repeats_and_spans_the_period(count, wanted):
    sample = stratified(count, wanted, np.random.default_rng(0))
    assert len(set(sample)) == min(count, wanted)
    assert np.diff([0, *sample, count]).max() <= 2 * -(-count // wanted)
