"""Tables as libraries, spreadsheets and grid operators hand them over."""

from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import reportgen
from reportgen import InputError
from reportgen.analyses.failures import Failures
from tests.output.reading import words

DAYS = pd.date_range("2024-01-01", periods=40)
FRAME = pd.DataFrame({"t": DAYS, "y": np.arange(40.0)})
AUTUMN, SPRING = (pd.date_range(day, periods=72, freq="h", tz="Europe/Paris") for day in ("2021-10-30", "2021-03-27"))


def cut(table, **options):
    return reportgen.windows(table, **{"time": "t", "target": "y", "lookback": 2, "horizon": 1} | options)


def hourly(stamps):
    return pd.DataFrame({"t": stamps, "y": np.arange(len(stamps))})


def assert_times(data, expected):
    np.testing.assert_array_equal(data["time"], expected[2:].to_numpy("M8[s]"))
    np.testing.assert_array_equal(data["target"].ravel(), np.arange(2, len(expected)))


@pytest.mark.parametrize(
    "table",
    [
        pa.table(FRAME),
        FRAME.astype({"t": "date32[pyarrow]"}),
        FRAME.astype({"t": "date32[pyarrow]"}).astype({"t": "date64[pyarrow]"}),
        FRAME.assign(t=DAYS.tz_localize("Asia/Tokyo")).convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_arrow_types(table):
    assert_times(cut(table), DAYS)


def test_a_parquet_folder(tmp_path):
    FRAME.assign(half=FRAME["y"] // 20).to_parquet(tmp_path / "sales", partition_cols=["half"])
    assert_times(cut(tmp_path / "sales"), DAYS)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no Parquet file"):
        cut(tmp_path / "empty")


def test_numbers_that_could_be_years_are_asked_about():
    frame = hourly(np.arange(1800, 1914))
    with pytest.raises(InputError, match="years or a count of steps"):
        cut(frame)
    assert cut(frame, time_format="steps")["time"][0] == 1802
    for data in (cut(frame, time_format="%Y"), cut(frame.rename(columns={"t": "Year"}), time="year")):
        assert data["time"][0] == np.datetime64("1802-01-01")


@pytest.mark.parametrize("hours", [AUTUMN, SPRING])
def test_periods_over_a_clock_change(hours):
    wall = hours.tz_localize(None)
    frame = hourly([f"{hour:%d.%m.%Y %H:%M} - {hour + pd.Timedelta('1h'):%d.%m.%Y %H:%M}" for hour in wall])
    if hours is SPRING:
        frame.loc[25.5] = "28.03.2021 02:00 - 28.03.2021 03:00", None
    assert_times(cut(frame.sort_index(), timezone="Europe/Paris"), hours.tz_convert(None))


@pytest.mark.parametrize(
    ("zone", "form"),
    [
        ("Europe/Paris", "%Y-%m-%d %H:%M %Z"),
        ("Europe/London", "%d/%m/%Y %H:%M (%Z)"),
        ("US/Pacific", "%m/%d/%Y %-I %p %Z"),
    ],
)
def test_zones_by_their_abbreviations(zone, form):
    hours = pd.date_range("2021-10-28", periods=300, freq="h", tz=zone)
    stamps = hours.strftime(form).str.replace(" AM", " a.m.").str.replace(" PM", " p.m.")
    assert_times(cut(hourly(stamps)), hours.tz_convert(None))


def test_an_abbreviation_of_several_countries_leaves_the_clock_as_written():
    hours = pd.date_range("2021-10-28", periods=30, freq="h")
    assert_times(cut(hourly(hours.strftime("%Y-%m-%d %H:%M IST"))), hours)


@pytest.mark.parametrize("end", [timedelta(days=1), pd.Timestamp("1900-01-01").to_pydatetime(), "24:00"])
def test_a_workbooks_24_00(tmp_path, end):
    frame = hourly(DAYS[:2].repeat(24)).assign(hour=2 * [*map(time, range(1, 24)), end])
    frame.to_excel(tmp_path / "load.xlsx", index=False)
    expected = pd.date_range("2024-01-01 01:00", periods=48, freq="h")
    assert_times(cut(tmp_path / "load.xlsx", time=["t", "hour"]), expected)


def test_the_ends_of_periods_and_a_step_of_30_days_keep_their_times():
    for frequency in ("M", "D"):
        ends = pd.period_range("2020-01", periods=30, freq=frequency).to_timestamp(how="end")
        assert_times(cut(hourly(ends)), ends.floor("s"))
    steps = pd.date_range("2020-01-01", periods=90, freq="30D")
    assert_times(cut(hourly(steps)), steps)


def test_typed_numbers_have_no_decimal_mark(tmp_path):
    frame = FRAME.assign(y=Decimal("1.004"), note=[f"{n},5" for n in range(40)])
    frame.astype({"y": float}).to_excel(tmp_path / "typed.xlsx", index=False)
    for table, past in ((frame, ()), (frame, "note"), (tmp_path / "typed.xlsx", ())):
        assert cut(table, past=past)["target"][0] == pytest.approx(1.004)


def test_the_accountants_zero():
    assert cut(FRAME.assign(y=["$ 5.00", "$ 6.00", " $ -   ", "$ 7.00"] * 10))["target"][0] == 0


def test_ids_that_differ_in_case_are_two_series_and_words_are_one():
    assert set(cut(FRAME.assign(s=np.repeat(["aB3", "Ab3"], 20)), series="s")["series"]) == {"aB3", "Ab3"}
    assert len(set(cut(FRAME.assign(s=np.repeat(["New York", "New york"], 20)), series="s")["series"])) == 1


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ({"cutoff": [0] * 40 + [1] * 4}, "another 'cutoff'.*evaluate"),
        ({"y": np.arange(44)}, "transactions, take the sum of 'y'"),
    ],
)
def test_repeated_times_are_not_averaged(extra, said):
    frame = pd.concat([FRAME, FRAME[:4]], ignore_index=True).assign(**extra)
    for read in (cut, lambda table: reportgen.fit(table, time="t", target="y", lookback=2, horizon=1)):
        with pytest.raises(InputError, match=said):
            read(frame)


def test_equal_sales_on_one_day_are_not_one_sale():
    with pytest.raises(InputError, match="take the sum"):
        cut(pd.DataFrame({"t": DAYS.repeat(2), "y": 1, "receipt": range(80)}))
    assert_times(cut(pd.concat([FRAME, FRAME])), DAYS)


def test_a_repeated_hour_and_a_second_table_are_named(tmp_path):
    with pytest.raises(InputError, match=r"2021-10-31 02:00 again, as when clocks go back\. Give its timezone"):
        cut(hourly(AUTUMN.tz_localize(None)))
    tables = (own.to_csv(index=False) for own in (FRAME, FRAME.assign(y=FRAME["y"] + 1)))
    (tmp_path / "two.csv").write_text("\n".join(tables))
    with pytest.raises(InputError, match="A second table starts after line 41"):
        cut(tmp_path / "two.csv")


def test_a_series_without_a_whole_window_is_named_on_page_1():
    days = pd.date_range("2024-01-01", periods=80)
    frame = pd.DataFrame({"t": days.repeat(2), "shop": ["open", "closed on Sundays"] * 80, "y": np.arange(160) % 9})
    data = cut(frame[(frame["shop"] == "open") | (frame["t"].dt.day_of_week < 6)], series="shop", horizon=7)
    results = reportgen.audit(lambda dynamic: dynamic[:, -1].repeat(7, axis=1), data)
    assert (
        "1 series had no whole window, and is not tested: closed on Sundays." in words(results).partition("Contents")[0]
    )


def worst(data, by, config=None):
    results = reportgen.audit(lambda dynamic: 0.01 * dynamic[:, -1], data, config=config, windows=8)
    return max((own for own in results.need(Failures).slices if own.by == by), key=lambda own: own.mae).value


@pytest.mark.parametrize("form", ["zoned", "text", "dates"])
def test_a_zone_never_moves_a_day(form):
    days = pd.date_range("2022-01-01", periods=200, tz="Europe/Paris")
    y = np.random.default_rng(0).normal(size=200) + 8 * (days.day_of_week == 0)
    times = {"zoned": days, "text": days.astype(str), "dates": days.tz_localize(None)}[form]
    data = {"dynamic": np.c_[y[:-2], y[1:-1]], "target": y[2:], "time": times[2:]}
    assert worst(data, "weekday", {"timezone": "America/New_York"} if form == "dates" else None) == "Monday"


def test_hours_keep_the_clock_of_their_zone():
    hours = pd.date_range("2021-10-26", periods=240, freq="h", tz="Europe/Paris")
    data = cut(pd.DataFrame({"t": hours, "y": np.random.default_rng(0).normal(size=240) + 9 * (hours.hour == 8)}))
    assert worst(data, "hour") == "08:00"
    del data["time_zone"]
    assert worst(data | {"time": hours[2:]}, "hour") == "08:00"
    with pytest.raises(InputError, match="several offsets"):
        worst(data | {"time": hours[2:].astype(str)}, "hour")
