"""Cut windows for a model of the user's own, with the table's values as they are."""

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.data.tables.grid import make_grid
from reportgen.data.tables.keywords import table_function
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.sliding_windows import SlidingWindows, make_features
from reportgen.data.tables.source import TableSource
from reportgen.data.tables.table import read_table
from reportgen.data.values import as_float
from reportgen.errors import InputError, listed
from reportgen.records import Array, Stream


@table_function(without=("category", "unit", "test_from"))
def windows(frame: TableSource, *, options: TableOptions) -> dict[str, Array]:
    """Cut a long table into windows for `audit`. Nothing is scaled, filled or added, and gaps are left out.

    Parameters
    ----------
    frame : DataFrame or path
        A table with one row for each series and time: pandas, polars, Arrow, a file, or a folder of Parquet files.
    {options}

    Returns
    -------
    dict of arrays
        `dynamic` (windows, lookback, features) starts with the target's lags, and `target` is (windows, horizon, 1).
        `future` (windows, horizon, features) and `static` (windows, features) are there if columns were named for
        them. All four are float32, unless that would round them away.
        `dynamic_names`, `future_names` and `static_names` name the features.
        `time` (windows,) is each window's first forecast step, and `series` (windows,) its series, if there is one.
        If the times are in UTC, `time_zone` (windows,) has the report's. `left_out_names` lists any series that has
        no whole window, and the report names it.

    Examples
    --------
    >>> import pandas as pd, reportgen
    >>> frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=30), "sales": range(30), "price": 2.5})
    >>> data = reportgen.windows(frame, time="day", target="sales", past="price", lookback=7, horizon=2)
    >>> data["dynamic"].shape, data["target"].shape
    ((22, 7, 2), (22, 2, 1))
    """
    table = read_table(frame, options)
    grid = make_grid(table, options, fill=False)
    if grid.counts["conflicts"]:
        raise InputError(
            f"At {grid.counts['conflicts']:,} of the steps, {options.target!r} has several values at times close "
            "together. Merge those rows as you did for training."
        )
    sliding = SlidingWindows(grid, options, make_features(grid, options, _as_it_is))
    starts = sliding.starts
    if not len(starts):
        raise InputError(
            f"No whole window of {options.lookback} + {options.horizon} steps fits the table's "
            f"{grid.observed.sum():,} rows{sliding.gaps_hint()}. "
            "Shorten --lookback or --horizon, or fill the gaps as you did for training."
        )
    limits.check_size("Cutting the windows", len(starts) * sliding.window_bytes, limits.DATA_BYTES, "Pass fewer rows.")
    arrays = sliding.arrays(starts)
    if grid.frequency.unit == "month":  # the grid knows a month by its first day, and a frame often by its last
        arrays["time"] = grid.written[starts].astype("M8[s]")
    if grid.frequency.utc:
        arrays["time_zone"] = np.full(len(starts), table.zone or "UTC")
    if len(absent := sliding.series_without(starts)):
        arrays["left_out_names"] = absent
    return arrays


def _as_it_is(name: str, column: pd.Series, _: Stream) -> dict[str, Array]:
    if column.dtype.kind != "f":
        raise InputError(
            f"Column {column.name!r} holds text, such as {listed(column.dropna()[:1])}. "
            "Encode it in numbers, as you did for training."
        )
    return {name: as_float(column.to_numpy()[:, None], name, "the table")[:, 0]}
