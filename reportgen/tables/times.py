"""One or several time columns to each row's time."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from reportgen.errors import InputError, brief
from reportgen.inputs.text import loosely
from reportgen.results.common import Array, record
from reportgen.results.steps import DAY
from reportgen.tables.dates import YEARS, clock_seconds, each, one_period, parse_dates
from reportgen.tables.request import Request

FORMS = "Write times like 2024-01-31 09:00, or give their --time-format, such as '%d.%m.%Y %H:%M', steps or excel."
PARTS = {"year": ("y",), "month": ("mo", "mn"), "day": ("d",), "hour": ("h",), "minute": ("mi",), "second": ("s",)}
DAY_OF_YEAR = r"doy|day ?of ?(the )?year|[yj] ?day|julian.*"
ZONE = r"(?i)(?P<time>.*\d:\d\d[\d:.,]*(?: ?[ap]m)?|[\d-]{8,10}[T ]\d+) ?"
ZONE += r"(?:z|utc|gmt|(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>\d\d)?)$"
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
MOMENT = "M8[us]"
FIRST_DATE = np.datetime64("1000", "us")  # that an audit takes
EXCEL_EPOCH = np.datetime64("1899-12-30", "us")
SERIALS = (10_000, 100_000)  # Excel's numbers for 1927 to 2173
EPOCH_SECONDS = (1e8, 1e10)  # 1973 to 2286


@record
class Times:
    wall: Array  # datetime64, as a local clock shows it; or plain numbers
    offset: Array | None = None  # seconds ahead of UTC, if the times have a zone
    notes: tuple[str, ...] = ()


def parse_time(columns: list[pd.Series], request: Request) -> Times:
    columns = [c.dt.to_timestamp() if isinstance(c.dtype, pd.PeriodDtype) else c for c in columns]
    form = request.time_format or ""
    if "%" in form and not _is_typed(columns[0]):
        return _by_format(columns, form)
    if len(columns) > 1 and any(_text(column).str.fullmatch(r"(1[6-9]|2[01])\d\d").all() for column in columns):
        times = Times(_from_parts(columns))
    else:
        day, *clocks = sorted(columns, key=_is_clock)
        times = _from_column(day, request)
        if clocks:
            plain = times.wall == times.wall.astype("M8[D]") if times.wall.dtype.kind == "M" else np.array([False])
            _require(day, plain, "a plain date, so it takes no other --time column. Or give their --time-format.")
            times = replace(times, wall=_add_clocks(times.wall, clocks))
    if form == "utc" and times.offset is None and times.wall.dtype.kind == "M":
        return replace(times, offset=np.zeros(len(times.wall), int))
    return times


def _is_typed(column: pd.Series) -> bool:
    return bool(column.dtype.kind == "M" and not str(column.dtype).startswith("date32"))


def _is_clock(column: pd.Series) -> bool:
    return bool(_text(column.head(50)).str.fullmatch(r"(?:\d{1,2}|\d+:.*|\d+\.\d\d\.00)").all())


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string[pyarrow]").fillna("").str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _joined(columns: list[pd.Series]) -> pd.Series:
    texts = _text(columns[0])
    for column in columns[1:]:
        texts = texts + " " + _text(column)
    return texts.rename(columns[0].name)


def _require(column: pd.Series, valid: Array, wanted: str) -> None:
    if not valid.all():
        first = int(valid.argmin())
        raise InputError(
            f"{str(column.iloc[first])[:40]!r} in row {column.index[first] + 1} of {column.name!r} is not {wanted}"
        )


def _by_format(columns: list[pd.Series], form: str) -> Times:
    texts, unzoned = _joined(columns), re.sub(" ?%[zZ]", "", form)

    def parsed(distinct: pd.Series, form: str, exact: bool) -> pd.Series:
        dates = pd.to_datetime(distinct, format=form, exact=exact, errors="coerce", utc=True).dt.tz_localize(None)
        return one_period(dates) if "%y" in form else dates

    try:
        moments = each(texts, lambda distinct: parsed(distinct, form, True)).astype(MOMENT)
        wall = moments if form == unzoned else each(texts, lambda d: parsed(d, unzoned, False)).astype(MOMENT)
    except InputError:
        raise
    except (ValueError, re.error) as error:
        raise InputError(f"The --time-format {form!r} is not valid ({brief(error)}). Use strftime's codes.") from error
    _require(texts, ~np.isnat(moments) & ~np.isnat(wall), f"written as {form!r}. Correct it, or the --time-format.")
    offset = None if form == unzoned else (wall - moments).astype("m8[s]").astype(int)
    return Times(wall, offset, _century(wall) if "%y" in form else ())


def _century(wall: Array) -> tuple[str]:
    return (f"Two-digit years were read as {wall.min().astype('M8[Y]')} to {wall.max().astype('M8[Y]')}.",)


def _add_clocks(wall: Array, clocks: list[pd.Series]) -> Array:
    if len(clocks) > 3:
        raise InputError("There are too many --time columns. After the date come at most hour, minute and second.")
    for clock, unit in zip(clocks, (3600, 60, 1), strict=False):
        if clock.dtype.kind == "m":
            seconds = clock.dt.total_seconds().to_numpy("f8")
        else:
            seconds = each(_text(clock), partial(clock_seconds, unit=unit))
        _require(clock, ~np.isnan(seconds), "a time of day. Write it like 9 or 09:30, or give the --time-format.")
        wall = wall + np.round(1e6 * seconds).astype("m8[us]")
    return wall


def _from_parts(columns: list[pd.Series]) -> Array:
    """Year, month, day and so on: by name where every name tells, else in the order given."""
    year, second, *clocks = columns
    if not clocks and (letter := str(second.name)[:1].upper()) in ("Q", "W"):
        periods = (_text(year) + letter + _text(second).str.extract(r"(\d*)$")[0]).rename(year.name)
        return _from_text(periods, None).wall
    if re.fullmatch(DAY_OF_YEAR, loosely(str(second.name))):
        return _add_clocks(_from_day_of_year(year, second), clocks)
    named = {part: c for c in columns for part, starts in PARTS.items() if str(c.name).lower().startswith(starts)}
    if named.keys() == set(list(PARTS)[: len(columns)]):
        columns = [named[part] for part in PARTS if part in named]
    dates = _joined(columns[:3])
    wall = each(dates, lambda texts: parse_dates(texts, "ymd", str(dates.name))).astype(MOMENT)
    remedy = "Give the --time columns as year, month, day, hour, or their --time-format: '%Y %j' for a day of the year."
    _require(dates, ~np.isnat(wall), f"a date. {remedy}")
    return _add_clocks(wall, columns[3:])


def _from_day_of_year(year: pd.Series, day: pd.Series) -> Array:
    wall = _by_format([year, day], "%Y %j").wall
    _require(day, wall.astype("M8[Y]").astype(str) == _text(year).to_numpy(str), "a day of that year. Correct it.")
    return wall


def _from_column(column: pd.Series, request: Request) -> Times:
    if column.dtype.kind == "m":
        _require(column, column.notna().to_numpy(), "a time. Fill it in, or drop the row.")
        return Times(column.dt.total_seconds().to_numpy("f8"))
    if _is_typed(column):
        _require(column, column.notna().to_numpy(), "a time. Fill it in, or drop the row.")
        wall = column.dt.tz_localize(None).to_numpy(MOMENT)
        utc = column.dt.tz_convert(None).to_numpy(MOMENT) if column.dt.tz else None
        return Times(wall, None if utc is None else (wall - utc).astype("m8[s]").astype(int))
    texts = _text(column)
    numeric = texts.str.fullmatch(NUMBER).to_numpy(bool)
    if numeric.mean() > 0.9 or request.time_format in ("steps", "excel"):
        numbers = texts.where(numeric).str.replace(",", ".").astype("Float64").to_numpy("f8", na_value=np.nan)
        _require(column, np.isfinite(numbers), f"a number like the column's others. {FORMS}")
        if times := _from_numbers(texts, numbers, request.time_format):
            return times
    return _from_text(texts, request.date_order)


def _from_numbers(texts: pd.Series, numbers: Array, form: str | None) -> Times | None:
    """None if they spell dates, as 2024 and 20240131 do."""

    def within(low: float, high: float) -> bool:
        return bool(low <= numbers.min() and numbers.max() < high)

    if form not in ("steps", "excel"):
        if within(*YEARS):
            _require(texts, ~texts.str.fullmatch(r"\d+[.,]\d").to_numpy(bool), f"clearly a month. {FORMS}")
        if within(*YEARS) or texts.str.match(r"0\d").any():
            return None
        if numbers.min() < SERIALS[0]:
            form = "steps"
        elif within(*SERIALS):
            if "dat" not in str(texts.name).lower():
                raise InputError(
                    f"Numbers such as {texts.iloc[0]} in {texts.name!r} could be a spreadsheet's dates or a count of "
                    "steps. Give --time-format excel or --time-format steps."
                )
            form = "excel"
    if form == "steps":
        return Times(numbers)
    if form == "excel":
        _require(texts, (numbers > 60) & (numbers < SERIALS[1]), "a spreadsheet's date. Check the --time-format.")
        # A day's fraction is often saved with too few digits for seconds, so whole minutes are taken where they fit.
        seconds = numbers * DAY
        unit = 60 if np.abs(seconds - 60 * np.round(seconds / 60)).max() < 5 else 1
        wall = EXCEL_EPOCH + (unit * np.round(seconds / unit)).astype("m8[s]")
        return Times(wall, notes=(f"{texts.name} was read as a spreadsheet’s dates, counted from 1900.",))
    for per_second in (1, 1000):
        if within(*(per_second * limit for limit in EPOCH_SECONDS)) and _spelt_dates(texts) < 0.9:
            return Times(np.round(numbers * (1e6 / per_second)).astype(MOMENT), np.zeros(len(numbers), int))
    return None


def _spelt_dates(texts: pd.Series) -> float:
    """The share that reads like 2024013109."""
    whole = texts.str.replace(r"\D.*", "", regex=True)
    return float(np.mean(~np.isnat(each(whole, lambda distinct: parse_dates(distinct, None, "")))))


def _from_text(column: pd.Series, order: str | None) -> Times:
    texts, offset = column, None
    if (zoned := texts.str.match(ZONE).to_numpy(bool)).any():
        _require(column, zoned, "given with a zone, as other times are. Give one for all or for none.")
        codes, distinct = pd.factorize(texts)
        found = pd.Series(distinct).str.extract(ZONE).iloc[codes]
        hours, minutes = (found[part].fillna("0").astype(int).to_numpy() for part in ("hours", "minutes"))
        texts, offset = found["time"], np.where(found["sign"].fillna("+") == "-", -60, 60) * (60 * hours + minutes)
    wall = each(texts, lambda distinct: parse_dates(distinct, order, str(column.name))).astype(MOMENT)
    _require(column, wall > FIRST_DATE, f"a date{'' if np.isnat(wall).all() else ' like the others'}. {FORMS}")
    return Times(wall, offset, () if re.search(r"\d{4}", texts.iloc[0]) else _century(wall))
