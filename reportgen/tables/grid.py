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
MAX_CONFLICTS = 0.25  # share of times with two different targets, past which a --series or --time is missing


@record
class Grid:
    """All series end to end. A row of gaps separates them, and stands for any gap too long to fill."""

    clock: Clock
    ticks: Array
    wall: Array
    series: Array  # codes
    series_names: Array
    observed: Array  # rows that are in the table
    target: Array  # never filled
    values: pd.DataFrame
    static: pd.DataFrame
    longest_fill: int
    counts: Counter[str]


def make_grid(table: Table, request: Request) -> Grid:
    codes, names = pd.factorize(table.series, sort=True)
    clock, ticks, moved = find_clock(table.wall, table.offset, codes)
    merged, conflicts = _merge(table.values, codes, ticks, request.target)
    codes, own_ticks = (merged.index.get_level_values(level).to_numpy() for level in (0, 1))

    longest = int(np.clip(request.lookback // 4, 1, LONGEST_FILL))
    gaps = np.append(np.where(np.diff(codes), longest + 2, np.diff(own_ticks)), 1)
    short = gaps <= longest + 1
    sizes = np.where(short, gaps, 2)
    source = np.repeat(np.arange(len(merged)), sizes)  # the row of the table that each row follows
    since = np.arange(len(source)) - (np.cumsum(sizes) - sizes)[source]
    observed, barrier = since == 0, (since > 0) & ~short[source]

    values = merged.reset_index(drop=True).reindex(np.where(observed, source, -1)).reset_index(drop=True)
    filled = pd.DataFrame({name: _fill(column, barrier, longest) for name, column in values.items()})
    timed = list(dict.fromkeys((request.target, *request.past, *request.future)))
    grid_ticks = own_ticks[source] + since
    wall = clock.times(grid_ticks)
    if clock.utc and table.offset is not None:
        offsets = pd.Series(table.offset).groupby([pd.factorize(table.series, sort=True)[0], ticks]).first()
        wall = wall + offsets.to_numpy()[source].astype("m8[s]")
    counts = Counter(
        rows=len(ticks),
        skipped=table.skipped,
        merged=len(ticks) - len(merged),
        conflicts=conflicts,
        moved=moved,
        absent=int((np.diff(own_ticks) - 1)[np.diff(codes) == 0].sum()),
        filled=int((filled[timed].notna() & values[timed].isna()).to_numpy().sum()),
    )
    static = values[list(request.static)].groupby(codes[source]).ffill()
    target = values[request.target].to_numpy()
    return Grid(
        clock,
        grid_ticks,
        wall,
        codes[source],
        np.asarray(names, str),
        observed,
        target,
        filled,
        static,
        longest,
        counts,
    )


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
