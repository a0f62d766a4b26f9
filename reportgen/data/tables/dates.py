"""Parse distinct texts as dates and times of day. What cannot be read becomes NaT or NaN."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from reportgen.data.frequency import HOUR
from reportgen.errors import InputError
from reportgen.records import Array

TIME_OF_DAY = r"(?i)^(\d{1,2})(?::|\.(?=\d\d\.))(\d\d)(?:[:.](\d\d(?:\.\d+)?))? ?(?:([ap])\.?m\.?)?$"
YEARS = (1700, 2200)  # that a bare number may stand for


def parse_distinct(texts: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> Array:
    """Parse each distinct text once, which is several times faster where dates repeat."""
    codes, distinct = pd.factorize(texts)
    return np.asarray(parse(pd.Series(distinct)).to_numpy()[codes])


def parse_dates(texts: pd.Series, order: str | None, name: str) -> pd.Series:
    if texts.str.fullmatch(r"\d+").all():
        return _from_digits(texts)
    periods = texts.str.upper().str.extract(r"^(\d{4})[- ]?([QMW])(\d\d?)$")
    if periods.notna().all(axis=None):
        return _from_periods(periods[0], periods[1][0], periods[2].astype(int))
    if texts.str.fullmatch(r"(\d{4}-\d\d(-\d\d?)?|\d{8})([T ][\d:.]+)?").all():
        iso = pd.to_datetime(texts, format="ISO8601", errors="coerce")
        if iso.notna().all():
            return iso
    texts = texts.str.replace(r"(?i)([ ,]\d\d?) ?([ap]\.?m\.?)$", r"\1:00 \2", regex=True)  # as in "12 a.m."
    halves = texts.str.extract(r"^(.*?)(?:[ T,]+(\d{1,2}:\d\d.*))?$").fillna("")
    days = parse_distinct(halves[0], lambda distinct: _days(distinct, order, name))
    seconds = parse_distinct(halves[1].replace("", "0"), lambda distinct: seconds_of_day(distinct, HOUR))
    return pd.Series(days) + pd.to_timedelta(seconds, unit="s")


def one_period(dates: pd.Series) -> pd.Series:
    """Move dates with two-digit years to the latest unbroken period that ends by next year."""
    years = np.unique(dates.dt.year.dropna() % 100).astype(int)
    if len(years) == 100:
        raise InputError("The two-digit years span a century or more. Write them with four digits.")
    if not len(years):
        return dates
    last = years[np.diff(years, append=years[0] + 100).argmax()]
    next_year = pd.Timestamp.now().year + 1
    end = next_year - (next_year - last) % 100
    centuries = (end - dates.dt.year) // 100
    for count in centuries.dropna().unique():
        dates = dates.mask(centuries == count, dates + pd.DateOffset(years=100 * int(count)))
    return dates


def _from_periods(years: pd.Series, letter: str, numbers: pd.Series) -> pd.Series:
    """Parse periods such as 2024Q1, 2024M01 or the ISO week 2024-W01."""
    numbers = (3 * numbers - 2 if letter == "Q" else numbers).astype(str)
    return pd.to_datetime(
        years + " " + numbers + " 1", format="%G %V %u" if letter == "W" else "%Y %m %d", errors="coerce"
    )


def _from_digits(texts: pd.Series) -> pd.Series:
    """Parse dates such as 2024, 20240131 or 2024013124."""
    length = len(texts[0])
    padded = texts.str.pad(14, "right", "0")
    form = "%Y" if length < 6 else "%Y%m" if length < 8 else "%Y%m%d"
    days = pd.to_datetime(texts.str[:8], format=form, errors="coerce")
    seconds = parse_distinct(
        padded.str[8:10] + ":" + padded.str[10:12] + ":" + padded.str[12:], lambda t: seconds_of_day(t, 1)
    )
    valid = days.dt.year.between(*YEARS) & (texts.str.len() == length) & (length % 2 == 0)
    return (days + pd.to_timedelta(seconds, unit="s")).where(valid)


def _days(texts: pd.Series, order: str | None, name: str) -> pd.Series:
    """Try every order of day, month and year. Exactly one must fit the whole column."""
    words = texts.str.lower().str.replace(
        r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(st|nd|rd|th)\b", r"\2", regex=True
    )
    fields = words.str.findall(r"\d+|[a-z]+").map(lambda found: " ".join(f[:3] if f.isalpha() else f for f in found))
    orders = [order] if order else ["ymd", "dmy", "mdy"]
    readings = {candidate: _read_as(fields, candidate) for candidate in orders}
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
    short = fitting and fields.str.fullmatch(r"\w{1,3} \w{1,3}").all()  # "Jan 24" may be a day or a month
    if short and not (_in_order(dates) and dates.dt.month.nunique() > 1):
        raise InputError(f"Dates such as {texts[0]!r} in {name!r} have no clear year. Write it with four digits.")
    return dates


def _read_as(fields: pd.Series, order: str) -> pd.Series:
    tries = []
    for letters, year, month in product((order, order.replace("d", "")), ("%Y", "%y"), ("%m", "%b")):
        pattern = " ".join({"y": year, "m": month, "d": "%d"}[letter] for letter in letters)
        dates = pd.to_datetime(fields, format=pattern, errors="coerce")
        tries.append(one_period(dates) if year == "%y" else dates)
    return max(tries, key=lambda dates: dates.notna().sum())


def _in_order(dates: pd.Series) -> bool:
    return bool(dates.is_monotonic_increasing or dates.is_monotonic_decreasing)


def seconds_of_day(texts: pd.Series, unit: int) -> pd.Series:
    """Parse "09:30" or "9:30 pm", or a whole number of `unit` seconds."""
    found = texts.str.replace(",", ".").str.extract(TIME_OF_DAY)
    hours, minutes, seconds = (found[n].astype("Float64").astype(float) for n in range(3))
    half = found[3].fillna("").str.lower().astype(object)
    hours = hours.where(half == "", hours % 12 + np.where(half == "p", 12, 0))
    written = (HOUR * hours + 60 * minutes + seconds.fillna(0)).where((hours <= 24) & (minutes < 60))
    count = texts.where(texts.str.fullmatch(r"\d{1,2}")).astype("Float64").astype(float)
    return written.fillna(unit * count.where(count <= (24 if unit == HOUR else 59)))
