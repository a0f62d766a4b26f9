import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.data.keys import SCALING
from reportgen.data.tables.audit_config import make_config
from reportgen.data.tables.grid import make_grid
from reportgen.data.tables.keywords import read_options
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.table import Table, read_table
from reportgen.data.tables.table_frequency import infer_frequency
from reportgen.data.tables.training_windows import TrainingWindows

START = np.datetime64("2024-01-01T00", "s")
HOUR = np.timedelta64(1, "h")


def from_frame(frame, **options):
    request = read_options(**{"time": "t", "target": "y", "lookback": 8, "horizon": 2, **options})
    table = read_table(frame, request, averaging=True)
    windows = TrainingWindows(make_grid(table, request), request)
    return windows, make_config(windows, table, {}, [])


def windowed(hours, series=None, lookback=8, horizon=2, **columns):
    """The target of each row is its hour, unless given."""
    hours = np.asarray(hours)
    values = pd.DataFrame({"y": hours.astype(float), **columns})
    past = tuple(sorted(columns.keys() - {"y"}))
    request = TableOptions(time=("t",), target="y", lookback=lookback, horizon=horizon, past=past, series=("s",))
    table = Table(START + hours * HOUR, None, pd.Series("a" if series is None else series, values.index), values, 0)
    return TrainingWindows(make_grid(table, request), request)


def real(windows, part):
    arrays, units = windows.arrays(windows.splits[part]), windows.encoder.units.get("y")
    offset, scale = (units.offset, units.scale) if units else (arrays[key][:, None] for key in SCALING)
    return (
        (offset + scale * arrays["dynamic"][..., 0]).round(2),
        (offset + scale * arrays["target"][..., 0]).round(2),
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
    for part in windows.splits:
        past, target, first = real(windows, part)
        np.testing.assert_array_equal(target, first[:, None] + np.arange(horizon))  # never filled
        staleness = first[:, None] + np.arange(-lookback, 0) - past
        assert (
            0 <= staleness.min() <= staleness.max() <= windows.grid.longest_fill
        )  # filled from the past, and not for long
        assert target.min() > latest
        latest = target.max()
    possible = sum(np.ptp(own) + 2 - lookback - horizon for own in hours)
    assert sum(map(len, windows.splits.values())) + windows.gapped + windows.straddling == possible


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
    np.testing.assert_equal(*(windows.arrays(windows.splits["training"]) for windows in (calm, wild)))
    assert wild.encoder.unseen == {"sky": 60}


def test_repeats_are_averaged_gaps_are_counted_and_no_window_spans_a_long_one():
    hours = [*range(20), 19, *range(22, 50), *range(60, 200)]
    y = [21.0 if n == 20 else hour for n, hour in enumerate(hours)]
    windows, config = from_frame(pd.DataFrame({"t": START + np.array(hours) * HOUR, "y": y}))
    past, _, first = real(windows, "training")
    assert past[first == 22].tolist() == [[14, 15, 16, 17, 18, 20, 20, 20]]
    assert not set(first) & set(range(49, 68))
    notes = " ".join(config["notes"])
    for said in ("repeat a time: 1", "absent from the table: 12", "up to 2 steps: 2", "missing target: 22"):
        assert said in notes


def test_a_forgotten_series_column_is_not_averaged_away():
    with pytest.raises(InputError, match="--series"):
        from_frame(pd.DataFrame({"t": START + np.arange(200) % 100 * HOUR, "y": np.arange(200.0)}))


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
    found, steps, moved = infer_frequency(wall, None, np.zeros(800))
    assert (found.label(), found.season(), list(found.cycles(wall, 800 * found.seconds)), moved) == (
        label,
        season,
        cycles,
        0,
    )
    assert set(np.diff(steps)) == {1}


@pytest.mark.parametrize("frequency", ["h", "D"])
def test_a_change_of_clocks_leaves_no_gap_or_repeat(frequency):
    local = pd.date_range("2024-03-20", "2024-11-05", freq=frequency, tz="Europe/Paris")
    wall = local.tz_localize(None).to_numpy("M8[s]")
    offset = (wall - local.tz_convert(None).to_numpy("M8[s]")).astype(int)
    assert set(np.diff(infer_frequency(wall, offset, np.zeros(len(wall)))[1])) == {1}


def test_a_holiday_is_no_gap_but_a_month_without_rows_is():
    days = pd.bdate_range("2020-01-01", periods=600)
    holidays, outage = days[10::25], days[201:223]
    open_days = days.difference(holidays).difference(outage)
    frame = pd.DataFrame({"t": open_days, "y": np.arange(len(open_days), dtype=float)})
    listed = frame.set_index("t").reindex(days.difference(outage)).rename_axis("t")
    for table in (frame, listed):
        windows, config = from_frame(table, horizon=30)
        assert len(windows.starts) == len(open_days) - 2 * (8 + 30 - 1)
        _, target, hours = real(windows, "training")
        np.testing.assert_array_equal(target, open_days.get_indexer(START + hours * HOUR)[:, None] + np.arange(30))
        assert "not steps: 23." in config["notes"][0]


def test_each_series_has_its_own_holidays_and_a_week_its_own_days():
    days = pd.bdate_range("2020-01-05", periods=300, freq="C", weekmask="Sun Mon Tue Wed Thu")
    frame = pd.concat(pd.DataFrame({"t": days.delete(range(n, 300, 30)), "s": n, "y": 1.0}) for n in (5, 20))
    windows, config = from_frame(frame, series="s", horizon=20)
    assert (len(windows.starts), windows.gapped, config["target"]["season"]) == (2 * (290 - 27), 0, 5)
    assert set(windows.labels(windows.starts)["time"]) < set(days.to_numpy("M8[s]"))


def test_one_series_outage_is_a_gap_and_a_stray_sunday_is_named():
    days = pd.bdate_range("2020-01-01", periods=300)
    whole = pd.concat(pd.DataFrame({"t": days, "s": n, "y": 1.0}) for n in range(3))
    closed = whole["t"].isin(days[100:105])
    assert from_frame(whole[~closed], series="s")[0].grid.counts["holidays"] == 15
    assert from_frame(whole[~closed | (whole["s"] > 0)], series="s")[0].grid.counts["holidays"] == 0
    with pytest.raises(InputError, match="Only 1 of the rows are for a Sunday"):
        from_frame(pd.concat([whole, whole[:1].assign(t=pd.Timestamp("2020-03-01"))]), series="s")


def test_many_absent_working_days_are_gaps():
    days = pd.bdate_range("2020-01-01", periods=900)
    windows, _ = from_frame(pd.DataFrame({"t": days.delete(range(3, 900, 4)), "y": 1.0}))
    assert (windows.grid.counts["holidays"], windows.grid.counts["absent"]) == (0, 224)


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (np.arange(200), 1),
        (np.arange(-500, 1500, 10), 10),
        (np.round(np.arange(3000) / 3, 3), 1 / 3),
        (pd.date_range("2024-01-01", periods=200, freq="100ms").astype(str), 0.1),
        (pd.date_range("2024-01-01", periods=200, freq="1500ms").strftime("%d %b %Y %H:%M:%S.%f"), 1.5),
        (1_700_000_000_000 + 250 * np.arange(200), 0.25),
        (pd.to_timedelta(np.arange(200), "min"), 60),
    ],
    ids=range(7),
)
def test_times_that_are_plain_numbers_or_split_seconds(times, step):
    windows, config = from_frame(pd.DataFrame({"t": times, "y": np.arange(len(times))}))
    assert len(windows.starts) == len(times) - 9
    np.testing.assert_allclose(np.diff(windows.labels(windows.starts)["time"]), step, rtol=1e-5)
    assert not windows.names["future"]
    assert "step" not in config


def test_jitter_under_a_second_is_rounded_away():
    times = pd.date_range("2024-01-01", periods=200, freq="s") + pd.to_timedelta(np.resize([-3, 0, 4], 200), "ms")
    windows, config = from_frame(pd.DataFrame({"t": times, "y": 1.0}))
    assert (config["step"], len(windows.starts)) == ("1s", 191)


PARIS = pd.date_range("2024-03-20", "2024-11-05", freq="h", tz="Europe/Paris")


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (PARIS.tz_convert("UTC").astype(str), {}),
        (PARIS.as_unit("s").astype(int), {}),
        (PARIS.tz_localize(None), {}),
        (PARIS.tz_convert(None), {"time_format": "utc"}),
    ],
    ids=["utc", "epoch", "local", "said-to-be-utc"],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_chosen_zone_sets_the_calendar_and_the_test_period(times, options, order):
    frame = pd.DataFrame({"t": times, "y": np.arange(len(PARIS))})[::order]
    windows, config = from_frame(frame, timezone="europe/paris", test_from="2024-10-01T06:00", **options)
    arrays = windows.arrays(windows.splits["test"])
    local = PARIS[PARIS >= "2024-10-01 06:00"][:-1]
    np.testing.assert_array_equal(arrays["time"], local.tz_convert(None))
    np.testing.assert_array_equal(real(windows, "test")[1][:, 0], PARIS.get_indexer(local))
    np.testing.assert_allclose(arrays["future"][:, 0, 0], np.sin(local.hour * np.pi / 12), atol=1e-6)
    assert (config["timezone"], config["split"][-16:]) == ("Europe/Paris", "2024-10-01 06:00")


def test_a_zone_moves_no_date_and_no_shift():
    for frequency in ("D", "8h"):
        times = pd.date_range("2024-01-01", periods=600, freq=frequency)
        windows, config = from_frame(pd.DataFrame({"t": times, "y": 1.0}), timezone="America/Chicago")
        np.testing.assert_array_equal(windows.labels(windows.starts)["time"], times[8:-1])
        assert "timezone" not in config


@pytest.mark.parametrize(
    ("times", "test_from", "first"),
    [
        (pd.date_range("2000", periods=200, freq="ME"), "2014-01-31", np.datetime64("2014-01-01")),
        (pd.date_range("2000", periods=200, freq="MS"), 2014, np.datetime64("2014-01-01")),
        (pd.bdate_range("2024-01-01", periods=200), pd.Timestamp("2024-08-03"), np.datetime64("2024-08-05")),
        (np.arange(200), 150, 150),
    ],
    ids=range(4),
)
def test_the_test_begins_when_asked(times, test_from, first):
    windows, _ = from_frame(pd.DataFrame({"t": times, "y": 1.0}), test_from=test_from)
    assert windows.labels(windows.splits["test"])["time"][0] == first
    assert windows.splits["validation"].max() + 2 == windows.splits["test"].min()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_from": "2030-01-01"}, "runs from 2024-03-20 00:00 to 2024-04-09 19:00"),
        ({"test_from": "01/04/2024"}, "like 2024-01-31"),
        ({"test_from": "2024-04-09T19:00"}, "fits the test part.*move --test-from"),
        ({"timezone": "Europe/Paris"}, "2024-03-31 02:00:00, which clocks in Europe/Paris skip"),
        ({"timezone": "Paris"}, "IANA"),
    ],
)
def test_a_period_or_zone_that_does_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        from_frame(pd.DataFrame({"t": pd.date_range("2024-03-20", periods=500, freq="h"), "y": 1.0}), **options)


@settings(max_examples=10)
@given(st.integers(0, 999), st.booleans())
def test_series_of_different_sizes_are_scaled_one_by_one(seed, signed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(3, (4, 100)) - 3.0 * signed
    y = counts * np.array([[1], [40], [900], [0]])
    hours, series, late = np.tile(np.arange(100), 5), np.repeat(list("abcde"), 100), np.r_[[np.nan] * 80, y[1, 80:]]
    windows = windowed(hours, series, y=np.r_[y.ravel(), late])
    arrays, (_, target, first) = windows.arrays(windows.splits["test"]), real(windows, "test")
    rows = ["abcd".index(name.replace("e", "b")) for name in arrays["series"]]  # e is the end of b
    np.testing.assert_allclose(target[:, 0], y[rows, first], atol=0.011)
    scales = windows.by_series.scale
    np.testing.assert_allclose(scales[[1, 2, 4]] / scales[0], [40, 900, 40], rtol=0.9)
    if signed:
        assert windows.floor is None
    else:
        lowest = arrays["target_offset"] + arrays["target_scale"] * windows.floor
        assert 0 <= lowest.min() <= lowest.max() < 1e-3
    louder = np.where(hours >= 88, 50, 1) * np.r_[y.ravel(), late]
    np.testing.assert_array_equal(windowed(hours, series, y=louder).by_series.scale, scales)


@pytest.mark.parametrize(("stores", "coded"), [(45, 45), (70, 64)])
def test_stores_are_told_apart_or_the_limit_is_stated(stores, coded):
    frame = pd.DataFrame({"t": np.tile(np.arange(30), stores), "store": np.repeat(np.arange(stores), 30), "y": 1.0})
    windows, config = from_frame(frame, series="store", static="store", category="store")
    assert len(np.unique(windows.take(windows.starts)[0]["static"], axis=0)) == min(stores, coded + 1)
    assert ("70 categories, past the limit of 64" in config["notes"][-1]) == (stores > coded)
