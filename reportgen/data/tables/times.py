"""Read each row's time from one or several columns, and convert it to the zone that the user chose."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from reportgen.data import limits
from reportgen.data.frequency import DAY, HOUR
from reportgen.data.tables.dates import YEARS, one_period, parse_dates, parse_distinct, seconds_of_day
from reportgen.data.tables.options import ParsingOptions
from reportgen.data.tables.values import stripped
from reportgen.data.tables.zones import ZONED, split_zone
from reportgen.data.text import loosely
from reportgen.data.values import FIRST_DATE, zone_name
from reportgen.data.words import has_word
from reportgen.errors import InputError
from reportgen.records import Array, record

FORMS = "Write times like 2024-01-31 09:00, or give their --time-format, such as '%d.%m.%Y %H:%M', steps or excel."
PARTS = {"year": ("y",), "month": ("mo", "mn"), "day": ("d",), "hour": ("h",), "minute": ("mi",), "second": ("s",)}
DAY_OF_YEAR = r"doy|day ?of ?(the )?year|[yj] ?day|julian.*"
YEAR_WORDS = ("year", "yr", "date", "jahr", "ann", "ano", "anio")
# A period such as "01.01.2024 00:00 - 01.01.2024 01:00" or "00:00-01:00" goes by its start.
PERIOD_END = r"(?:(:\d\d(?: ?\(?[A-Z]{3,4}\)?)?) [-–] \d.*:\d\d.*|^(\d\d?:\d\d)[-–]\d\d?:\d\d)$"
# How a spreadsheet's 24:00 comes out, in a column of times of day.
END_OF_DAY = r"^(?:1900-01-01|1899-12-31|1 days?,?) 0?0:00:00$"
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?"
MOMENT = "M8[us]"
EXCEL_EPOCH = np.datetime64("1899-12-30", "us")
SERIALS = (10_000, 100_000)  # Excel's numbers for 1927 to 2173
EPOCH_SECONDS = (1e8, 1e10)  # 1973 to 2286


@record
class Times:
    wall: Array  # datetime64, as a local clock shows it; or plain numbers
    offset: Array | None = None  # seconds ahead of UTC, if the times have a zone
    notes: tuple[str, ...] = ()
    zone: str | None = None  # if their type names one


def parse_time(columns: list[pd.Series], options: ParsingOptions) -> Times:
    columns = list(map(_plainly_typed, columns))
    form = options.time_format or ""
    if "%" in form and columns[0].dtype.kind != "M":
        return _by_format(columns, form)
    if len(columns) > 1 and any(_text(column).str.fullmatch(r"(1[6-9]|2[01])\d\d").all() for column in columns):
        times = Times(_from_parts(columns))
    else:
        day, *time_parts = sorted(columns, key=_is_time_of_day)
        times = _from_column(day, options)
        if time_parts:
            _require(
                day,
                _is_date(times.wall),
                "a plain date, so it takes no other --time column. Or give their --time-format.",
            )
            times = replace(times, wall=_add_time_of_day(times.wall, time_parts))
    if form == "utc" and times.offset is None and times.wall.dtype.kind == "M":
        return replace(times, offset=np.zeros(len(times.wall), int))
    return times


def _plainly_typed(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "M":
        return pa.array(column).to_pandas(date_as_object=False).set_axis(column.index).rename(column.name)
    return column


def skipped_by_clocks(times: Times, zone: str) -> Array:
    """Tell which times without a zone of their own never occur in that one. Exports list them, without a value."""
    if times.wall.dtype.kind != "M" or times.offset is not None or _is_date(times.wall).all():
        return np.zeros(len(times.wall), bool)
    return pd.DatetimeIndex(times.wall).tz_localize(zone, ambiguous=True, nonexistent="NaT").isna()


def in_zone(times: Times, series: pd.Series, zone: str) -> Times:
    """Convert times that have a zone of their own. Those without are taken to be in that zone already."""
    if times.wall.dtype.kind != "M":
        raise InputError("The table's times are plain numbers, so they have no zone. Leave out --timezone.")
    if _is_date(times.wall).all():
        return replace(times, offset=None)  # a date is the same day everywhere
    if times.offset is not None:
        utc = pd.DatetimeIndex(times.wall - times.offset.astype("m8[s]"), tz="UTC")
        return _from_index(utc.tz_convert(zone), times.notes)
    # When clocks go back, an hour comes twice, and only the order of the rows tells which is which.
    wall = pd.DatetimeIndex(times.wall)
    rows = pd.DataFrame({"series": series.to_numpy(), "time": wall})
    earlier = ~rows.duplicated(keep="last" if wall[0] > wall[-1] else "first").to_numpy()
    zoned = wall.tz_localize(zone, ambiguous=earlier, nonexistent="NaT")
    if zoned.hasnans:
        raise InputError(
            f"The table has {wall[np.argmax(zoned.isna())]}, which clocks in {zone} skip, so its times are not that "
            "zone's. If they are UTC, add --time-format utc. If not, leave out --timezone."
        )
    return _from_index(zoned, (*times.notes, f"The table’s times name no zone, and were taken to be those of {zone}."))


def _from_index(index: pd.DatetimeIndex, notes: tuple[str, ...] = ()) -> Times:
    wall = index.tz_localize(None).to_numpy(MOMENT)
    offset = (wall - index.tz_convert(None).to_numpy(MOMENT)).astype("m8[s]").astype(int) if index.tz else None
    return Times(wall, offset, notes, zone_name(index.tz))


def _is_date(wall: Array) -> Array:
    """Tell which times are midnights."""
    return wall == wall.astype("M8[D]") if wall.dtype.kind == "M" else np.zeros(len(wall), bool)


def _is_time_of_day(column: pd.Series) -> bool:
    return bool(_time_of_day_text(column.head(50)).str.fullmatch(r"(?:\d{1,2}|\d+:.*|\d+\.\d\d\.00)").all())


def _text(column: pd.Series) -> pd.Series:
    texts = stripped(column)
    for pattern, plain in ((r"^(\d+)\.0$", r"\1"), (PERIOD_END, r"\1\2")):
        texts = texts.str.replace(pattern, plain, regex=True)
    return texts


def _time_of_day_text(column: pd.Series) -> pd.Series:
    texts = _text(column).str.replace(END_OF_DAY, "24:00", regex=True).str.removeprefix("0 days ")
    return texts.replace("1", "24:00") if texts.str.contains(":").any() else texts  # among clocks, one whole day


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
    texts = _joined(columns)
    unzoned = re.sub(" ?%[zZ]", "", form)

    def parse(distinct: pd.Series, form: str, exact: bool) -> pd.Series:
        dates = pd.to_datetime(distinct, format=form, exact=exact, errors="coerce", utc=True).dt.tz_localize(None)
        return one_period(dates) if "%y" in form else dates

    with limits.refusing(f"The --time-format {form!r} is not valid", "Use strftime's codes.", ValueError, re.error):
        wall = moments = parse_distinct(texts, partial(parse, form=form, exact=True)).astype(MOMENT)
        if form != unzoned:
            wall = parse_distinct(texts, partial(parse, form=unzoned, exact=False)).astype(MOMENT)
    _require(texts, ~np.isnat(moments) & ~np.isnat(wall), f"written as {form!r}. Correct it, or the --time-format.")
    offset = None if form == unzoned else (wall - moments).astype("m8[s]").astype(int)
    return Times(wall, offset, _century(wall) if "%y" in form else ())


def _century(wall: Array) -> tuple[str]:
    return (f"Two-digit years were read as {wall.min().astype('M8[Y]')} to {wall.max().astype('M8[Y]')}.",)


def _add_time_of_day(wall: Array, time_parts: list[pd.Series]) -> Array:
    if len(time_parts) > 3:
        raise InputError("There are too many --time columns. After the date come at most hour, minute and second.")
    for part, unit in zip(time_parts, (HOUR, 60, 1), strict=False):
        if part.dtype.kind == "m":
            seconds = part.dt.total_seconds().to_numpy("f8")
        else:
            seconds = parse_distinct(_time_of_day_text(part), partial(seconds_of_day, unit=unit))
        _require(part, ~np.isnan(seconds), "a time of day. Write it like 9 or 09:30, or give the --time-format.")
        wall = wall + np.round(1e6 * seconds).astype("m8[us]")
    return wall


def _from_parts(columns: list[pd.Series]) -> Array:
    """Join year, month, day and so on. They go by their names if every name tells, and else by their order."""
    year, second, *time_parts = columns
    letter = str(second.name)[:1].upper()
    if not time_parts and letter in ("Q", "W"):
        periods = (_text(year) + letter + _text(second).str.extract(r"(\d*)$")[0]).rename(year.name)
        return _from_text(periods, None).wall
    if re.fullmatch(DAY_OF_YEAR, loosely(str(second.name))):
        return _add_time_of_day(_from_day_of_year(year, second), time_parts)
    named = {part: c for c in columns for part, starts in PARTS.items() if str(c.name).lower().startswith(starts)}
    if named.keys() == set(list(PARTS)[: len(columns)]):
        columns = [named[part] for part in PARTS if part in named]
    dates = _joined(columns[:3])
    wall = parse_distinct(dates, lambda texts: parse_dates(texts, "ymd", str(dates.name))).astype(MOMENT)
    remedy = "Give the --time columns as year, month, day, hour, or their --time-format: '%Y %j' for a day of the year."
    _require(dates, ~np.isnat(wall), f"a date. {remedy}")
    return _add_time_of_day(wall, columns[3:])


def _from_day_of_year(year: pd.Series, day: pd.Series) -> Array:
    wall = _by_format([year, day], "%Y %j").wall
    _require(day, wall.astype("M8[Y]").astype(str) == _text(year).to_numpy(str), "a day of that year. Correct it.")
    return wall


def _from_column(column: pd.Series, options: ParsingOptions) -> Times:
    if column.dtype.kind in "mM":
        _require(column, column.notna().to_numpy(), "a time. Fill it in, or drop the row.")
        if column.dtype.kind == "m":
            return Times(column.dt.total_seconds().to_numpy("f8"))
        return _from_index(pd.DatetimeIndex(column))
    texts = _text(column)
    numeric = texts.str.fullmatch(NUMBER).to_numpy(bool)
    if numeric.mean() > 0.9 or options.time_format in ("steps", "excel"):
        numbers = texts.where(numeric).str.replace(",", ".").astype("Float64").to_numpy("f8", na_value=np.nan)
        _require(column, np.isfinite(numbers), f"a number like the column's others. {FORMS}")
        if times := _from_numbers(texts, numbers, options.time_format):
            return times
    return _from_text(texts, options.date_order)


def _from_numbers(texts: pd.Series, numbers: Array, form: str | None) -> Times | None:
    """Read steps, a spreadsheet's dates or epoch times. Return None if the numbers spell dates, as 20240131 does."""

    def within(low: float, high: float) -> bool:
        return bool(low <= numbers.min() and numbers.max() < high)

    if form not in ("steps", "excel"):
        if within(*YEARS):
            _require(texts, ~texts.str.fullmatch(r"\d+[.,]\d").to_numpy(bool), f"clearly a month. {FORMS}")
            if texts.str.isdigit().all() and not has_word(str(texts.name), YEAR_WORDS):
                raise InputError(
                    f"Numbers such as {texts.iloc[0]} in {texts.name!r} could be years or a count of steps. "
                    "Give --time-format %Y or --time-format steps."
                )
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
    """Return the share of the texts that read as dates like 2024013109."""
    whole = texts.str.replace(r"\D.*", "", regex=True)
    return float(np.mean(~np.isnat(parse_distinct(whole, lambda distinct: parse_dates(distinct, None, "")))))


def _from_text(column: pd.Series, order: str | None) -> Times:
    texts, offset = column, None
    if (zoned := texts.str.match(ZONED).to_numpy(bool)).any():
        _require(column, zoned, "given with a zone, as other times are. Give one for all or for none.")
        texts, offset = split_zone(texts)
    wall = parse_distinct(texts, lambda distinct: parse_dates(distinct, order, str(column.name))).astype(MOMENT)
    _require(column, wall > FIRST_DATE, f"a date{'' if np.isnat(wall).all() else ' like the others'}. {FORMS}")
    return Times(wall, offset, () if re.search(r"\d{4}", texts.iloc[0]) else _century(wall))
