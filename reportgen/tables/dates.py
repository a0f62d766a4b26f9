"""One or several time columns to timestamps."""

import calendar
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array

ISO_HINT = "Write times like 2024-01-31 09:00; in a spreadsheet, format the column as dates."
PARTS = {"year": ("y",), "month": ("mo", "mn"), "day": ("d",), "hour": ("h",), "minute": ("mi",), "second": ("s",)}
ZONE = r"(?i)(?P<time>.*\d:\d\d[\d:.,]*(?: ?[ap]m)?) ?"
ZONE += r"(?:z|utc|gmt|(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>\d\d)?)$"
CLOCK = r"(?i)^(\d{1,2})(?::|\.(?=\d\d\.))(\d\d)(?:[:.](\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?$"
MONTHS = {name.lower(): str(n) for n, name in enumerate(calendar.month_abbr) if name}


def parse_time(columns: list[pd.Series], order: str | None) -> tuple[Array, Array | None]:
    """Wall-clock times as datetime64[s] and, if they have a zone, their offsets from UTC in seconds."""
    if len(columns) > 1 and any(_text(column).str.fullmatch(r"(1[6-9]|2[01])\d\d").all() for column in columns):
        return _from_parts(columns), None
    day, *clocks = sorted(
        columns, key=lambda column: _text(column.head(50)).str.fullmatch(r"(?:\d{1,2}|\d+:.*|\d+\.\d\d\.00)").all()
    )
    wall, offset = _stamps(day, order)
    if clocks:
        _require(day, wall == wall.astype("M8[D]"), "a plain date, so it needs no other --time column.")
    return _add_clocks(wall, clocks), offset


def _add_clocks(wall: Array, clocks: list[pd.Series]) -> Array:
    for clock, unit in zip(clocks, (3600, 60, 1), strict=False):
        seconds = _each(_text(clock), lambda texts, unit=unit: _clock_seconds(texts, unit))  # type: ignore[misc]
        _require(clock, ~np.isnan(seconds), "a time of day. Write it like 9 or 09:30.")
        wall = wall + seconds.astype("m8[s]")
    return wall


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string[pyarrow]").fillna("").str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _each(texts: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> Array:
    """Parse each distinct text once."""
    codes, distinct = pd.factorize(texts)
    return np.asarray(parse(pd.Series(distinct)).to_numpy()[codes])


def _require(column: pd.Series, valid: Array, wanted: str) -> None:
    if not valid.all():
        first = int(valid.argmin())
        raise InputError(
            f"{str(column.iloc[first])[:40]!r} in row {column.index[first] + 1} of {column.name!r} is not {wanted}"
        )


def _from_parts(columns: list[pd.Series]) -> Array:
    """Year, month, day and so on: by name where every name tells, else in the order given."""
    year, *rest = columns
    if len(rest) == 1 and (letter := str(rest[0].name)[:1].upper()) in "QW":
        return _stamps((_text(year) + letter + _text(rest[0]).str.extract(r"(\d*)$")[0]).rename(year.name), None)[0]
    named = {part: c for c in columns for part, starts in PARTS.items() if str(c.name).lower().startswith(starts)}
    if named.keys() == set(list(PARTS)[: len(columns)]):
        columns = [named[part] for part in PARTS if part in named]
    fields = [_month_numbers(_text(column).str.lower()) for column in columns[:3]]
    dates = (fields[0] + "-" + fields[1] + "-" + (fields[2] if len(fields) > 2 else "1")).rename(columns[0].name)
    wall = _each(dates, lambda texts: pd.to_datetime(texts, format="%Y-%m-%d", errors="coerce")).astype("M8[s]")
    _require(dates, ~np.isnat(wall), "a date. Give the --time columns as year, month, day, hour.")
    return _add_clocks(wall, columns[3:])


def _month_numbers(texts: pd.Series) -> pd.Series:
    return (
        texts.str.replace(rf"({'|'.join(MONTHS)})[a-z]*", lambda found: MONTHS[found[1]], regex=True)
        if texts.str.contains("[a-z]").any()
        else texts
    )


def _stamps(column: pd.Series, order: str | None) -> tuple[Array, Array | None]:
    offset = None
    if column.dtype.kind == "M" and not str(column.dtype).startswith("date32"):
        wall = column.dt.tz_localize(None).to_numpy("M8[s]")
        if column.dt.tz:
            offset = (wall - column.dt.tz_convert(None).to_numpy("M8[s]")).astype(int)
    else:
        texts = _text(column)
        if (zoned := texts.str.match(ZONE).to_numpy(bool)).any():
            _require(column, zoned, "given with a zone, as other times are. Give one for all or for none.")
            codes, distinct = pd.factorize(texts)
            found = pd.Series(distinct).str.extract(ZONE).iloc[codes]
            hours, minutes = (found[part].fillna("0").astype(int).to_numpy() for part in ("hours", "minutes"))
            texts, offset = found["time"], np.where(found["sign"].fillna("+") == "-", -60, 60) * (60 * hours + minutes)
        wall = _each(texts, lambda distinct: _parse(distinct, order, str(column.name))).astype("M8[s]")
    _require(column, ~np.isnat(wall), f"a date like the column's others. {ISO_HINT}")
    return wall, offset


def _parse(texts: pd.Series, order: str | None, name: str) -> pd.Series:
    if texts.str.fullmatch(r"\d+").all():
        return _from_digits(texts)
    if (periods := texts.str.upper().str.extract(r"^(\d{4})[- ]?([QMW])(\d\d?)$")).notna().all(axis=None):
        return _from_periods(periods[0], periods[1][0], periods[2].astype(int))
    if (
        texts.str.match(r"\d{4}-\d\d").all()
        and (iso := pd.to_datetime(texts, format="ISO8601", errors="coerce")).notna().all()
    ):
        return iso.dt.round("s")
    halves = texts.str.extract(r"^(.*?)(?:[ T,]+(\d{1,2}:\d\d.*))?$").fillna("")
    days = _each(halves[0], lambda distinct: _days(distinct, order, name))
    seconds = _each(halves[1].replace("", "0"), lambda distinct: _clock_seconds(distinct, 3600))
    return pd.Series(days) + pd.to_timedelta(seconds, unit="s")


def _from_periods(years: pd.Series, letter: str, numbers: pd.Series) -> pd.Series:
    """Such as 2024Q1, 2024M01 or the ISO week 2024-W01."""
    numbers = (3 * numbers - 2 if letter == "Q" else numbers).astype(str)
    return pd.to_datetime(
        years + " " + numbers + " 1", format="%G %V %u" if letter == "W" else "%Y %m %d", errors="coerce"
    )


def _from_digits(texts: pd.Series) -> pd.Series:
    """Such as 20240131 or 2024013124, or seconds or milliseconds since 1970."""
    length, padded = len(texts[0]), texts.str.pad(14, "right", "0")
    days = pd.to_datetime(texts.str[:8], format="%Y%m%d"[: max(length - 2, 2)], errors="coerce")
    seconds = _each(padded.str[8:10] + ":" + padded.str[10:12] + ":" + padded.str[12:], lambda t: _clock_seconds(t, 1))
    valid = days.dt.year.between(1700, 2200) & (texts.str.len() == length) & (length % 2 == 0)
    compact = (days + pd.to_timedelta(seconds, unit="s")).where(valid)
    if compact.notna().mean() < 0.9 and length in (9, 10, 12, 13):
        return pd.to_datetime(texts.astype(float), unit="s" if length < 12 else "ms", errors="coerce")
    return compact


def _days(texts: pd.Series, order: str | None, name: str) -> pd.Series:
    """Every order of day, month and year is tried, and exactly one must fit the whole column."""
    words = texts.str.lower().str.replace(
        r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)\b", r"\2", regex=True
    )
    fields = words.str.findall(r"\d+|[a-z]+").map(lambda found: " ".join(f[:3] if f.isalpha() else f for f in found))
    readings = {candidate: _read_as(fields, candidate) for candidate in ([order] if order else ["ymd", "dmy", "mdy"])}
    fitting = {candidate: dates for candidate, dates in readings.items() if dates.notna().all()}
    # With two-digit years, day and year can often be exchanged, but then the rows are no longer in order.
    if "ymd" in fitting:
        fitting = {candidate: dates for candidate, dates in fitting.items() if _in_order(dates)} or fitting
    if len({tuple(dates) for dates in fitting.values()}) > 1:
        example = texts[pd.DataFrame(fitting).nunique(axis=1).idxmax()]
        raise InputError(
            f"Dates such as {example!r} in {name!r} can be read in more than one order. "
            f"Give {' or '.join(f'--date-order {candidate}' for candidate in fitting)}."
        )
    dates = max((fitting or readings).values(), key=lambda dates: dates.notna().sum())
    if (
        fitting
        and fields.str.fullmatch(r"\w{1,3} \w{1,3}").all()
        and not (_in_order(dates) and dates.dt.month.nunique() > 1)
    ):
        raise InputError(f"Dates such as {texts[0]!r} in {name!r} have no clear year. Write it with four digits.")
    return dates


def _read_as(fields: pd.Series, order: str) -> pd.Series:
    tries = []
    for letters, year, month in product((order, order.replace("d", "")), ("%Y", "%y"), ("%m", "%b")):
        pattern = " ".join({"y": year, "m": month, "d": "%d"}[letter] for letter in letters)
        dates = pd.to_datetime(fields, format=pattern, errors="coerce")
        # A table records the past, so 62 is 1962.
        ahead = (year == "%y") & (dates.dt.year > pd.Timestamp.now().year + 1)
        tries.append(dates.mask(ahead, dates - pd.DateOffset(years=100)) if ahead.any() else dates)
    return max(tries, key=lambda dates: dates.notna().sum())


def _in_order(dates: pd.Series) -> bool:
    return bool(dates.is_monotonic_increasing or dates.is_monotonic_decreasing)


def _clock_seconds(texts: pd.Series, unit: int) -> pd.Series:
    """From "09:30" or "9:30 pm", or from a whole number of `unit` seconds."""
    found = texts.str.extract(CLOCK)
    hours, minutes, seconds = (found[n].astype("Float64").astype(float) for n in range(3))
    half = found[3].fillna("").str.lower().astype(object)
    hours = hours.where(half == "", hours % 12 + 12 * (half == "p"))
    clock = (3600 * hours + 60 * minutes + seconds.fillna(0)).where((hours <= 24) & (minutes < 60))
    count = texts.where(texts.str.fullmatch(r"\d{1,2}")).astype("Float64").astype(float)
    return clock.fillna(unit * count.where(count <= (24 if unit == 3600 else 59)))
