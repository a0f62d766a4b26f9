"""Put rows on a regular time grid, one for each step, with short gaps filled from the past."""

from collections import Counter

import numpy as np
import pandas as pd

from reportgen.data.frequency import DAY, WEEKDAYS, weekday_of
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.table import Table
from reportgen.data.tables.table_frequency import TableFrequency, infer_frequency
from reportgen.errors import InputError
from reportgen.records import Array, record
from reportgen.stats.summaries import dense_codes

LONGEST_FILL = 6
LONGEST_HOLIDAY = 6  # working days, as at the Chinese New Year
OWN_HOLIDAY = 2  # working days, as at Easter
SHARED_HOLIDAY = 0.2  # share of the series, which may be those of one country
RARE_DAY = 0.15  # times the rows of the commonest day of the week
MOST_HOLIDAYS = 0.12  # for each open day; where there are more, the rows are missing for another reason
MAX_CONFLICTS = 0.05  # share of the steps to which stray times bring two different targets


@record
class Grid:
    """The grid holds all series end to end. A row of gaps separates them, and stands for any gap too long to fill."""

    frequency: TableFrequency
    steps: Array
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


def make_grid(table: Table, options: TableOptions, *, fill: bool = True) -> Grid:
    codes, names = pd.factorize(table.series, sort=True)
    frequency, steps, moved = infer_frequency(table.wall, table.offset, codes)
    _refuse_rare_days(frequency, table.wall)
    merged, conflicts = _merge(table.values, codes, steps, options.target)
    counts = Counter(
        rows=len(steps), skipped=table.skipped, merged=len(steps) - len(merged), conflicts=conflicts, moved=moved
    )
    as_written = pd.DataFrame({"wall": table.wall, "offset": 0 if table.offset is None else table.offset})
    as_written = as_written.groupby([codes, steps]).first()

    gaps = _steps_to_next(merged)
    if frequency.unit == "working day":
        open_days = merged.dropna(subset=options.target)  # some tables list a holiday, without a value
        between = _steps_to_next(open_days)
        holiday = (between > 1) & (between <= LONGEST_HOLIDAY + 1) & _short_or_shared(open_days, between)
        closed = int((between[holiday] - 1).sum())
        if 0 < closed <= MOST_HOLIDAYS * len(open_days):
            merged = open_days
            gaps = np.where(holiday, 1, between)
            counts["holidays"] = closed
    codes, steps = (merged.index.get_level_values(level).to_numpy() for level in (0, 1))

    longest = int(np.clip(options.lookback // 4, 1, LONGEST_FILL)) if fill else 0
    short = (gaps > 0) & (gaps <= longest + 1)
    sizes = np.where(short, gaps, 2)
    source = np.repeat(np.arange(len(merged)), sizes)  # the row of the table that each row follows
    since = np.arange(len(source)) - (np.cumsum(sizes) - sizes)[source]
    observed = since == 0
    barrier = ~observed & ~short[source]  # a row that stands for a long gap, or for the end of a series

    values = merged.reset_index(drop=True).reindex(np.where(observed, source, -1)).reset_index(drop=True)
    filled = pd.DataFrame({name: _fill(column, barrier, longest) for name, column in values.items()})
    timed = list(dict.fromkeys((options.target, *options.past, *options.future)))
    counts["absent"] = int((gaps[gaps > 0] - 1).sum())
    counts["filled"] = int((filled[timed].notna() & values[timed].isna()).to_numpy().sum())
    as_written = as_written.reindex(merged.index).iloc[source]
    wall = frequency.times(steps[source] + since)
    return Grid(
        frequency=frequency,
        steps=steps[source] + since,
        wall=wall + as_written["offset"].to_numpy().astype("m8[s]") if frequency.utc else wall,
        written=as_written["wall"].to_numpy(),
        series=codes[source],
        series_names=np.asarray(names, str),
        lengths=np.bincount(codes, np.maximum(gaps, 1)).astype(int),
        observed=observed,
        target=values[options.target].to_numpy(),
        values=filled,
        static=values[list(options.static)].groupby(codes[source]).ffill(),
        longest_fill=longest,
        counts=counts,
    )


def _refuse_rare_days(frequency: TableFrequency, wall: Array) -> None:
    """One Sunday among working days would make every other Sunday a gap."""
    daily = frequency.unit == "working day" or frequency.seconds == DAY
    if not daily or np.ptp(wall) < np.timedelta64(8, "W"):
        return
    rows = np.bincount(weekday_of(wall), minlength=7)
    if (rare := np.flatnonzero((rows > 0) & (rows < RARE_DAY * rows.max()))).size:
        raise InputError(
            f"Only {rows[rare[0]]:,} of the rows are for a {WEEKDAYS[rare[0]]}, against {rows.max():,} for a "
            f"{WEEKDAYS[rows.argmax()]}. Remove them if it is no working day, or add the missing ones."
        )


def _short_or_shared(rows: pd.DataFrame, between: Array) -> Array:
    """For each row, whether a gap after it would be a holiday. A long one of one series alone is an outage."""
    steps = rows.index.get_level_values(1).to_numpy()
    codes = dense_codes(steps)[0]
    going_on, closing = (np.bincount(codes, between > least)[codes] for least in (0, 1))
    shared = closing >= np.maximum(np.minimum(going_on, 2), SHARED_HOLIDAY * going_on)
    return shared | (between <= OWN_HOLIDAY + 1)


def _steps_to_next(rows: pd.DataFrame) -> Array:
    """Count the steps from each row to the next, or 0 for the last row of a series."""
    series, steps = (rows.index.get_level_values(level).to_numpy() for level in (0, 1))
    return np.where(np.diff(series, append=-1), 0, np.diff(steps, append=0))


def _merge(values: pd.DataFrame, series: Array, steps: Array, target: str) -> tuple[pd.DataFrame, int]:
    """Merge rows of one series and step, by their mean or first category. Also count those whose targets differ."""
    groups = values.groupby([series, steps])
    merged = groups.agg({name: "mean" if column.dtype.kind == "f" else "first" for name, column in values.items()})
    conflicts = int((groups[target].max() > groups[target].min()).sum())
    if conflicts > MAX_CONFLICTS * len(merged):
        raise InputError(
            f"{conflicts:,} of the {len(merged):,} steps have several values of {target!r}, at times close together. "
            "If they are transactions, take their sum for each step first. If not, keep one row for each."
        )
    return merged, conflicts


def _fill(column: pd.Series, barrier: Array, longest: int) -> pd.Series:
    """Carry values forward across gaps of up to `longest` rows that hold no barrier."""
    run = np.cumsum(column.notna().to_numpy())
    fillable = (np.bincount(run) <= longest + 1) & (np.bincount(run, barrier) == 0)
    return column.ffill().where(fillable[run] | column.notna())
