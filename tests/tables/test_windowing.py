import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.tables.audit_config import make_config
from reportgen.tables.clock import find_clock
from reportgen.tables.grid import make_grid
from reportgen.tables.request import Request
from reportgen.tables.table import Table
from reportgen.tables.windowing import Windowed

START = np.datetime64("2024-01-01T00", "s")
HOUR = np.timedelta64(1, "h")


def windowed(hours, series=None, lookback=8, horizon=2, **columns):
    """The target of each row is its hour, unless given."""
    hours = np.asarray(hours)
    values = pd.DataFrame({"y": hours.astype(float), **columns})
    request = Request(("t",), "y", lookback, horizon, past=tuple(sorted(columns.keys() - {"y"})), series=("s",))
    table = Table(START + hours * HOUR, None, pd.Series("a" if series is None else series, values.index), values, 0)
    return Windowed(make_grid(table, request), request)


def real(windows, part):
    arrays, units = windows.arrays(windows.parts[part]), windows.encoder.units["y"]
    return (
        units.real(arrays["dynamic"][..., 0]).round(2),
        units.real(arrays["target"][..., 0]).round(2),
        (arrays["time"] - START) // HOUR,
    )


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 5))
def test_windows_hold_the_right_hours_and_the_parts_share_no_target(seed, lookback, horizon):
    rng = np.random.default_rng(seed)
    hours = [np.flatnonzero(rng.random(300) > 0.04) + start for start in (0, 40)]
    order = rng.permutation(sum(map(len, hours)))
    windows = windowed(
        np.concatenate(hours)[order], np.repeat(["a", "b"], list(map(len, hours)))[order], lookback, horizon
    )
    latest = -1
    for part in windows.parts:
        past, target, first = real(windows, part)
        np.testing.assert_array_equal(target, first[:, None] + np.arange(horizon))  # never filled
        staleness = first[:, None] + np.arange(-lookback, 0) - past
        assert (
            0 <= staleness.min() <= staleness.max() <= windows.grid.longest_fill
        )  # filled from the past, and not for long
        assert target.min() > latest
        latest = target.max()
    possible = sum(np.ptp(own) + 2 - lookback - horizon for own in hours)
    assert sum(map(len, windows.parts.values())) + windows.gapped + windows.straddling == possible


@given(st.integers(0, 999))
def test_nothing_after_the_training_period_reaches_the_training_windows(seed):
    rng = np.random.default_rng(seed)
    x, sky = np.where(rng.random(200) < 0.1, np.nan, rng.normal(size=200)), rng.choice(["sun", "rain"], 200)
    later = np.arange(200) >= 140
    calm = windowed(range(200), x=x, sky=pd.Categorical(sky))
    wild = windowed(
        range(200),
        y=np.where(later, 1e6, range(200)),
        x=np.where(later, 99, x),
        sky=pd.Categorical(np.where(later, "ash", sky)),
    )
    np.testing.assert_equal(*(windows.arrays(windows.parts["training"]) for windows in (calm, wild)))
    assert wild.encoder.uncoded == {"sky": 60}


def test_repeats_are_averaged_gaps_are_counted_and_no_window_spans_a_long_one():
    hours = [*range(20), 19, *range(22, 50), *range(60, 200)]
    windows = windowed(hours, y=[21.0 if n == 20 else hour for n, hour in enumerate(hours)])
    past, _, first = real(windows, "training")
    assert past[first == 22].tolist() == [[14, 15, 16, 17, 18, 20, 20, 20]]
    assert not set(first) & set(range(49, 68))
    notes = " ".join(make_config(windows, "t.csv", {}, [])["notes"])
    for said in ("repeat a time: 1", "absent from the table: 12", "up to 2 steps: 2", "missing target: 22"):
        assert said in notes


def test_a_forgotten_series_column_is_not_averaged_away():
    with pytest.raises(InputError, match="--series"):
        windowed([*range(100), *range(100)], y=np.arange(200.0))


def test_too_short_a_table():
    with pytest.raises(InputError, match="Shorten --lookback"):
        windowed(range(30), horizon=6)


@pytest.mark.parametrize(
    ("frequency", "label", "season", "cycles"),
    [
        ("15min", "15min", 96, ["time of day"]),
        ("h", "1h", 24, ["time of day", "day of week"]),
        ("D", "1d", 7, ["day of week", "time of year"]),
        ("B", None, 5, ["day of week", "time of year"]),
        ("4W", "4w", 13, ["time of year"]),
        ("ME", "1mo", 12, ["time of year"]),
        ("QS", "3mo", 4, ["time of year"]),
    ],
)
def test_frequencies(frequency, label, season, cycles):
    wall = pd.date_range("1990-01-01", periods=800, freq=frequency).to_numpy("M8[s]")
    clock, ticks, moved = find_clock(wall, None, np.zeros(800))
    assert (clock.label(), clock.season(), list(clock.cycles(wall, 800 * clock.seconds)), moved) == (
        label,
        season,
        cycles,
        0,
    )
    assert set(np.diff(ticks)) == {1}


@pytest.mark.parametrize("frequency", ["h", "D"])
def test_a_change_of_clocks_leaves_no_gap_or_repeat(frequency):
    local = pd.date_range("2024-03-20", "2024-11-05", freq=frequency, tz="Europe/Paris")
    wall = local.tz_localize(None).to_numpy("M8[s]")
    offset = (wall - local.tz_convert(None).to_numpy("M8[s]")).astype(int)
    assert set(np.diff(find_clock(wall, offset, np.zeros(len(wall)))[1])) == {1}
