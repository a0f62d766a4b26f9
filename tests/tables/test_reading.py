import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.data import limits
from reportgen.data.tables.dates import one_period
from reportgen.data.tables.keywords import read_options
from reportgen.data.tables.table import read_table

TIMES = pd.date_range("2024-01-30 22:00", periods=60, freq="h")
FRAME = pd.DataFrame(
    {
        "time": TIMES,
        "load": 1000.25 + 7 * np.arange(60),
        "température": np.arange(60) / 8 - 3,
        "sky": ["None", "rain"] * 30,
    }
)
CLEAN = FRAME.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


def read(tmp_path, content, name="table.csv", **options):
    if isinstance(content, pd.DataFrame):
        content, name = content.to_parquet(), "table.parquet"
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / name, request(**options))


def request(**options):
    usual = {"time": "time", "target": "load", "past": ("température", "sky"), "lookback": 2, "horizon": 1}
    return read_options(**usual | options)


def timed(**formats):
    return FRAME.assign(**{name: TIMES.strftime(pattern) for name, pattern in formats.items()}).to_csv(index=False)


VARIANTS = {
    "semicolons-and-decimal-commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "thousands": FRAME.assign(load=FRAME["load"].map("{:,.2f}".format)).to_csv(index=False),
    "bom-and-crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title-and-empty-rows": "\n".join(
        ["Load report,,,", "", HEADER, *ROWS[:9], ",,,", "", *ROWS[9:], "Total,9,,", "Exported 2024-03-01"]
    ),
    "units-row": "\n".join([HEADER, ",kW,°C,", *ROWS]),
    "category-spellings": CLEAN.replace("rain", "Rain.", 1),
    "repeated-header": "\n".join([HEADER, *ROWS[:9], HEADER, *ROWS[9:]]),
    "trailing-separator": "\n".join([HEADER, *(f"{row}," for row in ROWS)]),
    "letter-case-and-spaces": "\n".join([HEADER.upper(), *ROWS]).replace(",", " , "),
    "day-first": timed(time="%d.%m.%Y %H:%M"),
    "month-first": timed(time="%m/%d/%Y %I:%M %p"),
    "month-names": timed(time="%a, %d %B %Y %H:%M:%S"),
    "digits": timed(time="%Y%m%d%H"),
    "epoch": FRAME.assign(time=TIMES.as_unit("s").astype(int)).to_csv(index=False),
    "zone": timed(time="%Y-%m-%dT%H:%M:%S+01:00"),
    "compact-with-zone": timed(time="%Y%m%dT%H%M%SZ"),
    "hour-with-zone": timed(time="%Y-%m-%dT%H+01"),
    "row-names": FRAME.set_axis(np.arange(7, 67).astype(str)).to_csv(index_label=False, quoting=2),
    "commented-header": f"# by hand\n# {CLEAN}",
    "parquet": FRAME,
    "parquet-index-with-zone": FRAME.set_index("time").tz_localize("Asia/Seoul"),
}


def check(table):
    np.testing.assert_array_equal(table.wall, TIMES)
    assert table.values.astype({"sky": str}).to_numpy().tolist() == FRAME.iloc[:, 1:].to_numpy().tolist()


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_variant_gives_the_clean_result(tmp_path, content):
    check(read(tmp_path, content))


@pytest.mark.parametrize(
    "formats",
    [
        {"date": "%d/%m/%Y", "hr": "%H"},
        {"clock": "%H:%M", "date": "%Y-%m-%d"},
        {"YEAR": "%Y", "DOY": "%j", "HR": "%H"},
        {"day": "%d", "month": "%b", "year": "%Y", "hour": "%H"},
    ],
)
def test_time_in_several_columns(tmp_path, formats):
    check(read(tmp_path, timed(**formats), time=tuple(formats)))


@pytest.mark.parametrize(
    ("content", "message", "option", "first"),
    [
        (
            "time,load\n01/02/2024,1\n02/02/2024,2",
            "--date-order dmy or --date-order mdy",
            {"date_order": "dmy"},
            ("2024-02-01", 1),
        ),
        (
            "time;load\n2024-02-01;1.234\n2024-02-02;2",
            "--decimal point or --decimal comma",
            {"decimal": "comma"},
            ("2024-02-01", 1234),
        ),
        (
            "time,load\n2024-02-01,1\n2024-02-02,2\n2024-02-03,err",
            "row 4 has 'err'.*--missing",
            {"missing": ("err",)},
            ("2024-02-01", 1),
        ),
        ("time,load\n45323,1\n45324,2", "--time-format excel or", {"time_format": "excel"}, ("2024-02-01", 1)),
        ("time,load\n240201,1\n240202,2", "--time-format", {"time_format": "%y%m%d"}, ("2024-02-01", 1)),
        ("# ---\n# time  load\n 2024-02-01  1 \n 2024-02-02 12", "--separator", {"separator": "space"}, ("2024-02", 1)),
        ("time~load\n2024-02-01~1\n2024-02-02~2", "--separator", {"separator": "~"}, ("2024-02-01", 1)),
    ],
)
def test_what_is_ambiguous_is_named_with_the_option_that_settles_it(tmp_path, content, message, option, first):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, past=())
    table = read(tmp_path, content, past=(), **option)
    assert (table.wall[0], table.values["load"].iloc[0]) == (np.datetime64(first[0]), first[1])


def test_sentinels_match_as_numbers(tmp_path):
    table = read(tmp_path, "time,load\n2024-02-01,-200.0\n2024-02-02,NA\n2024-02-03,2", past=(), missing=("-200",))
    np.testing.assert_equal(table.values["load"].to_numpy(), [np.nan, np.nan, 2])


@pytest.mark.parametrize(("day", "expected"), [(3, ["ab", "ab", "ab"]), (1, ["ab", "ab", "AB"])])
def test_spellings_of_a_series_are_one_series_unless_they_overlap(tmp_path, day, expected):
    content = f"time,load,id\n2024-02-01,1,ab\n2024-02-02,1,ab\n2024-02-0{day},1,AB"
    assert read(tmp_path, content, past=(), series=("id",)).series.tolist() == expected


def test_other_encodings_can_be_named(tmp_path):
    table = read(
        tmp_path, "время,load\n2024-02-01,1".encode("cp1251"), time=("время",), past=(), encoding="windows-1251"
    )
    assert table.values["load"].tolist() == [1]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"target": "laod"}, "Did you mean 'load'"),
        (CLEAN, {"target": "sky"}, "holds text"),
        (CLEAN.replace("2024-01-31 05", "2024-13-45 05"), {}, "row 9 of 'time' is not a date"),
        (CLEAN.replace("1014.25", "1014,25"), {}, "Line 4 .* more cells"),
        (CLEAN.replace("sky", "load"), {}, "2 columns named 'load'"),
        (HEADER, {}, "no rows"),
    ],
)
def test_mistakes_are_named(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, **options)


def dated(dates, pattern):
    return "time,load\n" + "".join(f"{date.strftime(pattern)},1\n" for date in dates)


@pytest.mark.parametrize(
    ("start", "frequency", "pattern"),
    [
        ("2005", "MS", "%d-%b-%y"),
        ("1960", "MS", "%b-%y"),
        ("1920", "2MS", "%d-%b-%y"),
        ("1962", "D", "%m/%d/%y"),
        ("2015-01-05", "W-MON", "%G-W%V"),
        ("2005", "MS", "%YM%m"),
    ],
)
def test_short_years_and_periods(tmp_path, start, frequency, pattern):
    dates = pd.date_range(start, periods=216, freq=frequency)
    np.testing.assert_array_equal(read(tmp_path, dated(dates, pattern), past=()).wall, dates)


@pytest.mark.parametrize(
    ("content", "time", "expected"),
    [
        ("time,load\n2020010123,1\n2020010124,1", ["time"], ["2020-01-01T23", "2020-01-02"]),
        ("year,quarter,load\n2020,4,1\n2021,1,1", ["year", "quarter"], ["2020-10", "2021-01"]),
        ("d;t;load;;\n13/03/2004;18.00.00;2,6;;\n;;;;", ["d", "t"], ["2004-03-13T18"]),
        ("Station: A, B\ntime,load\n2020-01-01,1\n\nMinima in A, B, 1981-1990", ["time"], ["2020-01-01"]),
    ],
)
def test_quirks_of_published_tables(tmp_path, content, time, expected):
    np.testing.assert_array_equal(read(tmp_path, content, time=tuple(time), past=()).wall, np.array(expected, "M8[s]"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (dated(pd.date_range("2021", periods=90), "%d-%b"), {}, "no clear year"),
        ("y,m,d,h,load\n2020,1,1,0,1\n2020,1,1,100,1", {"time": tuple("ymdh")}, "not a time of day"),
        ("time,load,x\n2020-01-01,1,1\ntime,x,load\n2020-01-02,1,1", {}, "another column order"),
        ('time,load,x\n2020-01-01,1,"\n2020-01-02,1,a\n2020-01-03,1,"', {}, "lone quote"),
        ("time,load,x\n" + "".join(f"2020-01-01,1,{n} km/h\n" for n in range(30)), {"past": ("x",)}, "holds numbers"),
        ("time,load,x\n2020-01-01,1,1\n2020-01-02,1,\n2020-01-03,1,", {"past": ("x",)}, "Write 0"),
        ("time,load\n2020-01-01,7.55%\n2020-01-02,0.0755", {}, "'7.55%' and '0.0755', which are in different units"),
        ("time,load\n2020-01-01,$7\n2020-01-02,7\n2020-01-03,€7", {}, "different units"),
        ("time,load\n1,5,62\n2,3,95", {}, "more cells"),
        ("year,doy,load\n2021,365,1\n2021,366,1", {"time": ("year", "doy")}, "366"),
        ("time,load\n202401,1\n202452,1", {}, "--time-format"),
        ("time,load\n2020-01-01,1", {"time_format": "%d.%m.%Y"}, "row 2 of 'time' is not written as"),
        ("time,load\n2020-01-01,1", {"time_format": "%Y %Q"}, "not valid"),
        ("time,load\n2020-01-01,1", {"time_format": "YYYY-MM-DD"}, "has no year"),
        ("time,load\n2020-01-01,1", {"separator": "::"}, "cannot be the --separator"),
        ("time,load\n2020-01-01,1", {"encoding": "base64"}, "not a known encoding"),
        ("time,load\n0,1\n1,1", {"timezone": "UTC"}, "plain numbers"),
        ("name,1960,1961,1962,1963,1964\nA,1,2,3,4,5", {}, "such as '1960'. Make it long"),
        (dated(pd.date_range("1900", periods=110, freq="YS"), "%d %b %y"), {}, "a century or more"),
        ("time,load", {"name": "t.csv.gz"}, "cannot be read as a .gz file"),
        ("time,load", {"name": "t.xlsx"}, "cannot be read as a .xlsx file"),
        ("time,load\n1990.09,1\n1990.1,1", {}, "'1990.1' .* not clearly a month"),
        ("time,load\nA,1\nB,1", {}, "'A' in row 2 of 'time' is not a date"),
        ("time,load\n2020-01-01,1\n2020-01-02,9.96921e36", {}, "too large .*--missing"),
    ],
    ids=range(24),
)
def test_what_would_be_misread_is_refused(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, **{"past": (), **options})


@pytest.mark.parametrize("content", ["\n", "\n\n\n", "\r\n\r\n", " \n\t\n"])
@pytest.mark.parametrize("separator", [None, " "])
def test_a_file_of_blank_lines_is_refused(tmp_path, content, separator):
    with pytest.raises(InputError, match=r"table\.csv holds only blank lines\. Check that"):
        read(tmp_path, content, separator=separator)


def test_sparse_events_and_codes_are_categories_and_a_note_sets_no_decimal_mark(tmp_path):
    content = 'time,load,event,code,note\n2020-01-01,7.614,Sale,0,"1,2"\n2020-01-02,1.000,,a,\n2020-01-03,2.000,,0,'
    values = read(tmp_path, content, past=("event", "code"), category=("code",)).values
    assert values.to_numpy().tolist() == [[7.614, "Sale", "0"], [1, "(empty)", "a"], [2, "(empty)", "0"]]


def test_parquet_types(tmp_path):
    frame = pd.DataFrame({"time": TIMES[1:3].date, "load": pd.array([-999.9, 1], "Float32"), "nested": [[1], [2]]})
    table = read(tmp_path, frame, past=(), missing=("-999.9",))
    np.testing.assert_equal(table.values["load"].to_numpy(), [np.nan, 1])
    with pytest.raises(InputError, match="lists, records or bytes"):
        read(tmp_path, frame, past=("nested",))


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zip", "tar", "tar.gz"])
def test_compressed_files(tmp_path, ending):
    FRAME.to_csv(path := tmp_path / f"table.csv.{ending}", sep=";", encoding="cp1252")
    check(read_table(path, request()))


def test_an_archive_holds_one_table(tmp_path):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("first.csv", CLEAN)
        archive.writestr("second.csv", CLEAN)
    with pytest.raises(InputError, match=r"2 files.*Unpack it"):
        read(tmp_path, file.getvalue(), "tables.zip")


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
            book.sheets[name]["A1"] = "Report, final"
    return file.getvalue()


def test_workbooks(tmp_path):
    check(read(tmp_path, workbook(about=FRAME[["sky"]], data=FRAME), "t.xlsx"))
    two = workbook(old=FRAME[:5], new=FRAME)
    check(read(tmp_path, two, "t.xlsx", sheet="new"))
    with pytest.raises(InputError, match="--sheet: 'old', 'new'"):
        read(tmp_path, two, "t.xlsx")


def test_the_limit_holds_once_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TABLE_BYTES", 10_000)
    for name, content in {"t.csv.gz": gzip.compress(9 * CLEAN.encode()), "t.xlsx": workbook(data=FRAME)}.items():
        with pytest.raises(InputError, match=r"Unpacked.*past the limit"):
            read(tmp_path, content, name)


@pytest.mark.parametrize("decimals", [4, 10])
def test_serial_dates(tmp_path, decimals):
    serials = np.round(45321 + (22 + np.arange(60)) / 24, decimals)  # 45292 is 1 January 2024
    check(read(tmp_path, FRAME.assign(Date=serials).to_csv(sep=";", decimal=","), time="Date"))


def test_a_format_spans_the_columns_and_keeps_the_zone(tmp_path):
    content = timed(day="%j of %Y", clock="%Hh%M +0530")
    table = read(tmp_path, content, time=("day", "clock"), time_format="%j of %Y %Hh%M %z")
    check(table)
    assert set(table.offset) == {19_800}


@given(st.integers(1930, 2020), st.integers(1, 90))
def test_two_digit_years_make_one_unbroken_period(first, span):
    dates = pd.Series(pd.date_range(str(first), periods=span, freq="YS"))
    found = one_period(pd.to_datetime(dates.dt.strftime("%y"), format="%y")).dt.year
    assert found.tolist() == list(range(found[0], found[0] + span))
    assert found[0] % 100 == first % 100
    assert -99 < found.max() - pd.Timestamp.now().year <= 1


def test_percents_and_currencies_that_agree_are_read(tmp_path):
    content = "time,load,x\n2020-01-01,7.5%,$3\n2020-01-02,0,4\n2020-01-03,-99,5"
    values = read(tmp_path, content, past="x", missing=-99).values
    np.testing.assert_equal(values.to_numpy(), [[7.5, 3], [0, 4], [np.nan, 5]])
