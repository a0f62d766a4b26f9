"""Rows on a regular time grid: one a step, with short gaps filled from the past."""

from collections import Counter

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array, record
from reportgen.tables.clock import Clock, find_clock
from reportgen.tables.request import Request
from reportgen.tables.table import Table

LONGEST_FILL = 6
LONGEST_HOLIDAY = 6  # working days, as at the Chinese New Year
MOST_HOLIDAYS = 0.12  # for each open day; where there are more, the rows are missing for another reason
MAX_CONFLICTS = 0.25  # share of times with two different targets, past which a --series or --time is missing


@record
class Grid:
    """All series end to end. A row of gaps separates them, and stands for any gap too long to fill."""

    clock: Clock
    ticks: Array
    wall: Array
    written: Array  # the time as the table gives it
    series: Array  # codes
    series_names: Array
    lengths: Array  # of each series, in steps, gaps included
    observed: Array  # rows that are in the table
    target: Array  # never filled
    values: pd.DataFrame
    static: pd.DataFrame
    longest_fill: int
    counts: Counter[str]


def make_grid(table: Table, request: Request, *, fill: bool = True) -> Grid:
    codes, names = pd.factorize(table.series, sort=True)
    clock, ticks, moved = find_clock(table.wall, table.offset, codes)
    merged, conflicts = _merge(table.values, codes, ticks, request.target)
    counts = Counter(
        rows=len(ticks), skipped=table.skipped, merged=len(ticks) - len(merged), conflicts=conflicts, moved=moved
    )
    own = pd.DataFrame({"wall": table.wall, "offset": 0 if table.offset is None else table.offset})
    own = own.groupby([codes, ticks]).first()

    gaps = _steps_to_next(merged)
    if clock.unit == "working day":
        open_days = merged.dropna(subset=request.target)  # some tables list a holiday, without a value
        between = _steps_to_next(open_days)
        holiday = (between > 1) & (between <= LONGEST_HOLIDAY + 1)
        if 0 < (closed := int((between[holiday] - 1).sum())) <= MOST_HOLIDAYS * len(open_days):
            merged, gaps, counts["holidays"] = open_days, np.where(holiday, 1, between), closed
    codes, ticks = (merged.index.get_level_values(level).to_numpy() for level in (0, 1))

    longest = int(np.clip(request.lookback // 4, 1, LONGEST_FILL)) if fill else 0
    short = (gaps > 0) & (gaps <= longest + 1)
    sizes = np.where(short, gaps, 2)
    source = np.repeat(np.arange(len(merged)), sizes)  # the row of the table that each row follows
    since = np.arange(len(source)) - (np.cumsum(sizes) - sizes)[source]
    observed, barrier = since == 0, (since > 0) & ~short[source]

    values = merged.reset_index(drop=True).reindex(np.where(observed, source, -1)).reset_index(drop=True)
    filled = pd.DataFrame({name: _fill(column, barrier, longest) for name, column in values.items()})
    timed = list(dict.fromkeys((request.target, *request.past, *request.future)))
    counts["absent"] = int((gaps[gaps > 0] - 1).sum())
    counts["filled"] = int((filled[timed].notna() & values[timed].isna()).to_numpy().sum())
    own, wall = own.reindex(merged.index), clock.times(ticks[source] + since)
    return Grid(
        clock=clock,
        ticks=ticks[source] + since,
        wall=wall + own["offset"].to_numpy()[source].astype("m8[s]") if clock.utc else wall,
        written=own["wall"].to_numpy()[source],
        series=codes[source],
        series_names=np.asarray(names, str),
        lengths=np.bincount(codes, np.maximum(gaps, 1)).astype(int),
        observed=observed,
        target=values[request.target].to_numpy(),
        values=filled,
        static=values[list(request.static)].groupby(codes[source]).ffill(),
        longest_fill=longest,
        counts=counts,
    )


def _steps_to_next(rows: pd.DataFrame) -> Array:
    """0 for the last row of a series."""
    series, ticks = (rows.index.get_level_values(level).to_numpy() for level in (0, 1))
    return np.where(np.diff(series, append=-1), 0, np.diff(ticks, append=0))


def _merge(values: pd.DataFrame, series: Array, ticks: Array, target: str) -> tuple[pd.DataFrame, int]:
    """One row for each series and tick: numbers are averaged, and the first category is kept."""
    groups = values.groupby([series, ticks])
    merged = groups.agg({name: "mean" if column.dtype.kind == "f" else "first" for name, column in values.items()})
    conflicts = int((groups[target].max() > groups[target].min()).sum())
    if conflicts > MAX_CONFLICTS * len(merged):
        raise InputError(
            f"{conflicts:,} of the {len(merged):,} times have several different values of {target!r}. "
            "If the table holds several series, name them with --series; if the hour has a column, add it as --time."
        )
    return merged, conflicts


def _fill(column: pd.Series, barrier: Array, longest: int) -> pd.Series:
    run = np.cumsum(column.notna().to_numpy())
    fillable = (np.bincount(run) <= longest + 1) & (np.bincount(run, barrier) == 0)
    return column.ffill().where(fillable[run] | column.notna())
