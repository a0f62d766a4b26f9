"""Rows that stand for the same forecast, or the same actual value, and disagree."""

import numpy as np
import pandas as pd

from reportgen.data.forecasts.reading import Observations
from reportgen.data.values import format_time
from reportgen.errors import InputError, listed
from reportgen.records import Array, Rows

SAMPLED_ROWS = 20_000


def placed(table: Observations, rows: Rows, cells: Array, values: Array, size: int, *, checked: bool = True) -> Array:
    """An array of that size with those rows' values in their cells, and NaN in the rest."""
    grid, present = np.full(size, np.nan), ~np.isnan(values)
    if not present.all():
        rows, cells, values = np.arange(len(table.cells))[rows][present], cells[present], values[present]
    grid[cells] = values
    if checked and size - np.isnan(grid).sum() < len(values) and (lost := grid[cells] != values).any():
        clashing = np.isin(cells, cells[lost][:SAMPLED_ROWS])
        raise _clash(table, np.arange(len(table.cells))[rows][clashing], cells[clashing], values[clashing])
    return grid


def _clash(table: Observations, rows: Array, cells: Array, values: Array) -> InputError:
    layout, wall = table.layout, table.clock.times.wall[table.clock.codes[rows]]
    frame = table.cells.iloc[rows].astype(str)
    first, second = frame.index[cells == cells[0]][:2] + 1
    when = format_time(wall[:1].astype("M8[s]" if wall.dtype.kind == "M" else "f8")[0])
    problem = f"Rows {first} and {second} of {table.source.label} are both for {when}, and cannot be told apart."

    def left_by(name: str) -> tuple[int, int]:
        """How many rows still clash once that column tells them apart too, and how many values it has."""
        pairs = pd.DataFrame({"cell": cells, "own": frame[name].to_numpy(), "value": values}).drop_duplicates()
        return int(pairs.duplicated(["cell", "own"]).sum()), frame[name].nunique()

    forecasts = {name for name in frame.columns if frame[name].nunique() > len(frame) / 2 > 20}
    others = [name for name in frame.columns if name not in (*layout.used(), *forecasts) and _is_label(frame[name])]
    helping = sorted(
        (name for name in others if left_by(name)[0] < len(set(zip(cells, values, strict=True))) - len(set(cells))),
        key=left_by,
    )
    if helping:
        name = helping[0]
        return InputError(
            f"{problem} The column {name!r} would separate them: {listed(frame[name].unique(), 3)}. Keep the rows of "
            "one of its values, or name it with --series or --cutoff."
        )
    if layout.cutoff and frame[layout.cutoff].groupby(cells).nunique().max() > 1:
        return InputError(f"{problem} They were made within one step of each other. Keep one {layout.cutoff!r} a step.")
    if wall.dtype.kind == "M" and pd.DatetimeIndex(wall).hour.isin((1, 2, 3)).all():
        return InputError(f"{problem} If clocks went back then, give the --timezone.")
    return InputError(f"{problem} Add a column for the series or the cutoff, and name it with --series or --cutoff.")


def _is_label(column: pd.Series) -> bool:
    """Measurements differ between any two rows, and separate nothing."""
    return not column.str.fullmatch(r"-?\d+[.,]\d+(?:e.*)?").any()
