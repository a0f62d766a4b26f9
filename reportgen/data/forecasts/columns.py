"""Columns as arrays. Keys repeat, so each distinct one is parsed once, and the rows hold codes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.data.tables.options import ParsingOptions
from reportgen.data.tables.times import Times, in_zone, parse_time
from reportgen.data.tables.values import Mark, parse_values, stripped
from reportgen.errors import InputError
from reportgen.records import Array, record


@record
class Coded:
    codes: Array  # (rows,)
    distinct: Array


@record
class Clock:
    """Each row's time, and its cutoff if it has one, as codes of the same distinct times."""

    times: Times
    codes: Array
    cutoffs: Array | None

    @property
    def moments(self) -> Array:
        wall, offset = self.times.wall, self.times.offset
        return wall if offset is None else wall - offset.astype("m8[s]")


def coded_names(columns: pd.DataFrame) -> Coded:
    """The rows' names, joined over those columns, in alphabetical order."""
    codes, names = np.zeros(len(columns), "i8"), pd.Series([""], dtype="string[pyarrow]")
    for n, (label, column) in enumerate(columns.items()):
        own, distinct = pd.factorize(column, use_na_sentinel=False)
        words = stripped(pd.Series(distinct)).str.replace("[\\s\xa0]+", " ", regex=True)
        if (empty := np.flatnonzero(words == "")).size:
            row = column.index[np.argmax(own == empty[0])] + 1
            raise InputError(f"The column {label!r} is empty in row {row}. Fill it in, or drop the row.")
        if n:
            own, pairs = pd.factorize(codes * len(words) + own)
            words = pd.Series(names.array[pairs // len(words)] + " / " + words.array[pairs % len(words)])
        codes, names = own, words
    order, distinct = pd.factorize(names, sort=True)
    return Coded(order.astype("i4")[codes], np.asarray(distinct, object))


def read_clock(
    times: Sequence[pd.Series], cutoffs: pd.Series | None, keys: Sequence[Array], options: ParsingOptions
) -> Clock:
    """Times and cutoffs are parsed together, so that both get one order of day and month.

    Rows with equal `keys` and times are those of the hour that comes twice when clocks go back.
    """
    if len(times) > 1 or options.timezone:
        if cutoffs is not None and len(times) > 1:
            raise InputError("With a cutoff, the time must be one column. Join its parts.")
        every = times if cutoffs is None else [pd.concat([times[0], cutoffs]).rename(times[0].name)]
        parsed, count = parse_time(list(every), options), len(times[0])
        if options.timezone:
            rows = pd.DataFrame(dict(enumerate([*keys, *([] if cutoffs is None else [cutoffs.array])])))
            groups = rows.groupby(list(rows.columns), dropna=False).ngroup().to_numpy()
            parsed = in_zone(parsed, pd.Series([*groups, *-1 - np.arange(len(parsed.wall) - count)]), options.timezone)
        places = np.arange(len(parsed.wall))
        return Clock(parsed, places[:count], None if cutoffs is None else places[count:])
    coded = [pd.factorize(column, use_na_sentinel=False) for column in (times[0], cutoffs) if column is not None]
    distinct = [pd.Series(values, times[0].index[_first_rows(codes, len(values))]) for codes, values in coded]
    if len({own.dtype for own in distinct}) > 1 and not all(own.dtype.kind in "fiu" for own in distinct):
        distinct = [
            own.astype(str) if own.dtype.kind != "M" else own.dt.strftime("%Y-%m-%d %H:%M:%S%z") for own in distinct
        ]
    parsed = parse_time([pd.concat(distinct).rename(times[0].name)], options)
    return Clock(parsed, coded[0][0], None if cutoffs is None else coded[1][0] + len(distinct[0]))


def _first_rows(codes: Array, count: int) -> Array:
    rows = np.empty(count, "i8")
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return rows


def read_numbers(column: pd.Series, mark: Mark, missing: Sequence[str]) -> Array | None:
    """None if the column holds words."""
    if column.dtype.kind in "fiu" and not missing:
        values = column.to_numpy("f8", na_value=np.nan) if column.dtype != "f8" else column.to_numpy()
        if not max(-np.fmin.reduce(values), np.fmax.reduce(values)) > limits.REAL_VALUE:
            return values
    if column.dtype.kind in "bMm":
        return None
    parsed = parse_values(column, mark, missing)
    return parsed.to_numpy() if parsed.dtype.kind == "f" else None
