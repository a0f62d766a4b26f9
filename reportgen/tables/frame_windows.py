"""Windows for a model of the user's own: the table's values as they are."""

from typing import Literal

import numpy as np
import pandas as pd

from reportgen.errors import InputError, listed
from reportgen.inputs import limits
from reportgen.results.common import Array, Stream
from reportgen.tables.cutting import Cutter, make_features
from reportgen.tables.grid import make_grid
from reportgen.tables.request import Names, make_request, options_as_keywords
from reportgen.tables.source import TableSource
from reportgen.tables.table import read_table


@options_as_keywords()
def windows(
    frame: TableSource,
    *,
    time: Names | None = None,
    target: str,
    lookback: int,
    horizon: int,
    past: Names = (),
    future: Names = (),
    static: Names = (),
    series: Names = (),
    missing: Names = (),
    sheet: str | None = None,
    separator: str | None = None,
    time_format: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    date_order: Literal["ymd", "dmy", "mdy"] | None = None,
    encoding: str | None = None,
) -> dict[str, Array]:
    """Every window without a gap, as a mapping for `audit`. Nothing is scaled, filled or added.

    Without `time`, the frame's index is the time. docs/tables.md describes the arguments.
    """
    request = make_request(
        time=time,
        target=target,
        lookback=lookback,
        horizon=horizon,
        past=past,
        future=future,
        static=static,
        series=series,
        missing=missing,
        sheet=sheet,
        separator=separator,
        time_format=time_format,
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
    )
    grid = make_grid(read_table(frame, request), request, fill=False)
    if grid.counts["conflicts"]:
        raise InputError(
            f"At {grid.counts['conflicts']:,} of the times, {request.target!r} has several different values. "
            "Merge those rows as you did for training, or name what tells them apart with --series."
        )
    cutter = Cutter(grid, request, make_features(grid, request, _as_it_is))
    if not len(starts := cutter.starts):
        raise InputError(
            f"No whole window of {lookback} + {horizon} steps fits the table's {grid.observed.sum():,} rows"
            f"{cutter.gaps_hint()}. Shorten --lookback or --horizon, or fill the gaps as you did for training."
        )
    limits.check_size("Cutting the windows", len(starts) * cutter.window_bytes, limits.DATA_BYTES, "Pass fewer rows.")
    arrays = cutter.arrays(starts)
    if grid.clock.unit == "month":  # the clock knows a month by its first day, and a frame often by its last
        arrays["time"] = grid.written[starts].astype("M8[s]")
    return arrays


def _as_it_is(name: str, column: pd.Series, _: Stream) -> dict[str, Array]:
    if column.dtype.kind != "f":
        raise InputError(
            f"Column {column.name!r} holds text, such as {listed(column.dropna()[:1])}. "
            "Encode it in numbers, as you did for training."
        )
    return {name: column.to_numpy(np.float32)}
