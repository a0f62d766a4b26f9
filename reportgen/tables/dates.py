"""One or several time columns to timestamps."""

import calendar
from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array

ISO_HINT = "Write times like 2024-01-31 09:00; in a spreadsheet, format the column as dates."
PARTS = {"year": ("y",), "month": ("mo", "mn"), "day": ("d",), "hour": ("h",), "minute": ("mi",), "second": ("s",)}
ZONE = r"(?i)(?P<time>.*\d:\d\d[\d:.,]*(?: ?[ap]m)?) ?"
ZONE += r"(?:z|utc|gmt|(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)$"
CLOCK = r"(?i)^(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?$"
DIGITS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
MONTHS = {name.lower(): str(n) for n, name in enumerate(calendar.month_abbr) if name}


def parse_time(columns: list[pd.Series], order: str | None) -> tuple[Array, Array | None]:
    """Wall-clock times as datetime64[s] and, if they have a zone, their offsets from UTC in seconds."""
    if len(columns) > 1 and any(_text(column).str.fullmatch(r"(1[6-9]|2[01])\d\d").all() for column in columns):
        return _from_parts(columns), None
    day, *clocks = sorted(
        columns, key=lambda column: _text(column.head(50)).str.fullmatch(r"(?i)\d{1,2}(\.0)?|\d+:.*").all()
    )
    wall, offset = _stamps(day, order)
    for clock, unit in zip(clocks, (3600, 60, 1), strict=False):
        seconds = _each(_text(clock), lambda texts, unit=unit: _clock_seconds(texts, unit))  # type: ignore[misc]
        _require(clock, ~np.isnan(seconds), "a time of day. Write it like 9 or 09:30.")
        wall = wall + seconds.astype("m8[s]")
    return wall, offset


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
    named = [
        next((part for part, starts in PARTS.items() if str(c.name).lower().startswith(starts)), "") for c in columns
    ]
    parts = named if set(named) == set(list(PARTS)[: len(columns)]) else list(PARTS)
    numbers = {"day": 1}
    for part, column in zip(parts, columns, strict=False):
        numbers[part] = pd.to_numeric(_month_numbers(_text(column).str.lower()), errors="coerce").astype(float)
    wall = pd.to_datetime(pd.DataFrame(numbers), errors="coerce").to_numpy("M8[s]")
    _require(columns[0], ~np.isnat(wall), "part of a valid date. Give the --time columns as year, month, day, hour.")
    return np.asarray(wall)


def _month_numbers(texts: pd.Series) -> pd.Series:
    return (
        texts.str.replace(rf"({'|'.join(MONTHS)})[a-z]*", lambda found: MONTHS[found[1]], regex=True)
        if texts.str.contains("[a-z]").any()
        else texts
    )


def _stamps(column: pd.Series, order: str | None) -> tuple[Array, Array | None]:
    offset = None
    if column.dtype.kind == "M":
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
    if (
        texts.str.match(r"\d{4}-\d\d").all()
        and (iso := pd.to_datetime(texts, format="ISO8601", errors="coerce")).notna().all()
    ):
        return iso.dt.round("s")
    halves = texts.str.extract(r"^(.*?)(?:[ T,]+(\d{1,2}:\d\d.*))?$").fillna("")
    days = _each(halves[0], lambda distinct: _days(distinct, order, name))
    seconds = _each(halves[1].replace("", "0"), lambda distinct: _clock_seconds(distinct, 3600))
    return pd.Series(days) + pd.to_timedelta(seconds, unit="s")


def _from_digits(texts: pd.Series) -> pd.Series:
    """Such as 20240131, or seconds or milliseconds since 1970."""
    length = len(texts[0])
    compact = pd.to_datetime(texts, format=DIGITS.get(length, "%Y"), errors="coerce")
    compact = compact.where(compact.dt.year.between(1700, 2200) & (texts.str.len() == length))
    if compact.isna().any() and length in (9, 10, 12, 13):
        return pd.to_datetime(texts.astype(float), unit="s" if length < 12 else "ms", errors="coerce")
    return compact


def _days(texts: pd.Series, order: str | None, name: str) -> pd.Series:
    """Every order of day, month and year is tried, and exactly one must fit the whole column."""
    words = texts.str.lower().str.replace(
        r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)\b", r"\2", regex=True
    )
    fields = words.str.findall(r"\d+|[a-z]+").map(
        lambda found: " ".join(field[:3] if field.isalpha() else field for field in found)
    )
    readings: dict[str, pd.Series] = {}
    for candidate in [order] if order else ["ymd", "dmy", "mdy"]:
        patterns = [
            " ".join({"y": year, "m": month, "d": "%d"}[letter] for letter in letters)
            for letters in (candidate, candidate.replace("d", ""))
            for year in ("%Y", "%y")
            for month in ("%m", "%b")
        ]
        tries = (pd.to_datetime(fields, format=pattern, errors="coerce") for pattern in patterns)
        readings[candidate] = max(tries, key=lambda dates: dates.notna().sum())
    fitting = {candidate: dates for candidate, dates in readings.items() if dates.notna().all()}
    # Two-digit years often fit too with year and day exchanged, but then they scatter over decades.
    spans = {candidate: dates.max() - dates.min() for candidate, dates in fitting.items()}
    if "ymd" in fitting and len(texts) > 31 and len(fitting) > 1:
        fitting = {
            candidate: dates for candidate, dates in fitting.items() if spans[candidate] <= 2 * min(spans.values())
        }
    if len({tuple(dates) for dates in fitting.values()}) > 1:
        example = texts[pd.DataFrame(fitting).nunique(axis=1).idxmax()]
        raise InputError(
            f"Dates such as {example!r} in {name!r} can be read in more than one order. "
            f"Give {' or '.join(f'--date-order {candidate}' for candidate in fitting)}."
        )
    return max((fitting or readings).values(), key=lambda dates: dates.notna().sum())


def _clock_seconds(texts: pd.Series, unit: int) -> pd.Series:
    """From "09:30" or "9:30 pm", or from a whole number of `unit` seconds."""
    found = texts.str.extract(CLOCK)
    hours, minutes, seconds = (found[n].astype("Float64").astype(float) for n in range(3))
    half = found[3].fillna("").str.lower().astype(object)
    hours = hours.where(half == "", hours % 12 + 12 * (half == "p"))
    clock = (3600 * hours + 60 * minutes + seconds.fillna(0)).where((hours <= 24) & (minutes < 60))
    count = texts.where(texts.str.fullmatch(r"\d{1,2}")).astype("Float64").astype(float)
    return clock.fillna(unit * count.where(count <= (24 if unit == 3600 else 59)))
