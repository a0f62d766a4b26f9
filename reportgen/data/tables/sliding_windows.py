"""Find every whole window of a grid. Only their positions are kept, and values are cut out when asked for."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.data.feature_names import NAMING_ORDER, in_stream
from reportgen.data.tables.grid import Grid
from reportgen.data.tables.options import TableOptions
from reportgen.records import STREAMS, Array, Stream

Features = dict[Stream, dict[str, Array]]


def make_features(
    grid: Grid, options: TableOptions, encode: Callable[[str, pd.Series, Stream], dict[str, Array]]
) -> Features:
    """Encode the columns of each stream. The target's lags come first."""
    roles = {"dynamic": (options.target, *options.past), "future": options.future, "static": options.static}
    features: Features = {stream: {} for stream in STREAMS}
    used: set[str] = set()
    for stream in NAMING_ORDER:
        for column in dict.fromkeys(roles[stream]):
            name = in_stream(column, stream) if column in used else column
            features[stream] |= encode(name, (grid.static if stream == "static" else grid.values)[column], stream)
            used.add(column)
    return features


class SlidingWindows:
    """The windows without gaps, each known by the row of its first forecast step, its start."""

    def __init__(
        self, grid: Grid, options: TableOptions, features: Features, *, future_covers_past: bool = False
    ) -> None:
        self.grid, self.options = grid, options
        lookback, horizon = options.lookback, options.horizon
        limits.check_count("The number of features", sum(map(len, features.values())), limits.FEATURES)
        self.names = {stream: list(found) for stream, found in features.items()}
        no_columns = np.empty((len(grid.steps), 0), "f4")
        self.rows = {stream: np.column_stack([*found.values(), no_columns]) for stream, found in features.items()}
        self.rows_of_target = np.where(np.isnan(grid.target), np.nan, features["dynamic"][options.target])
        self.offsets: dict[Stream, Array] = {
            "static": np.array(-1),
            "dynamic": np.arange(-lookback, 0),
            "future": np.arange(-lookback if future_covers_past else 0, horizon),
        }
        self.window_bytes = 4 * (horizon + sum(self.offsets[s].size * len(self.names[s]) for s in STREAMS))

        starts = np.arange(lookback, len(grid.steps) - horizon + 1)
        whole = _complete(np.isnan(self.rows_of_target), starts, np.arange(horizon))
        for stream, offsets in self.offsets.items():
            whole &= _complete(np.isnan(self.rows[stream]).any(axis=1), starts, offsets)
        self.starts = starts[whole]
        self.gapped = int(np.maximum(grid.lengths - lookback - horizon + 1, 0).sum()) - len(self.starts)

    def take(self, starts: Array) -> tuple[dict[Stream, Array], Array]:
        inputs = {stream: self.rows[stream][np.add.outer(starts, self.offsets[stream])] for stream in STREAMS}
        return inputs, self.rows_of_target[np.add.outer(starts, np.arange(self.options.horizon))][:, :, None]

    def labels(self, starts: Array) -> dict[str, Array]:
        """Return the windows' times and series."""
        grid = self.grid
        series = {"series": grid.series_names[grid.series[starts]]} if self.options.series else {}
        return {"time": grid.frequency.times(grid.steps[starts]), **series}

    def arrays(self, starts: Array) -> dict[str, Array]:
        """Return those windows under the keys of an .npz file."""
        inputs, target = self.take(starts)
        arrays = {"target": target, **self.labels(starts)}
        for stream in STREAMS:
            if self.names[stream]:
                arrays |= {stream: inputs[stream], f"{stream}_names": np.array(self.names[stream])}
        return arrays

    def series_without(self, starts: Array, period: Array | bool = True) -> Array:
        """Return the names of the series that have actual values in that mask of rows, and none of those windows."""
        grid = self.grid
        return grid.series_names[np.setdiff1d(grid.series[~np.isnan(grid.target) & period], grid.series[starts])]

    def gaps_hint(self) -> str:
        """Say why windows are lacking, as the end of a sentence about the table's times."""
        empty = self.grid.values[self.grid.observed].isna().mean()
        if empty.max() > 0.05:
            return f", and {empty.idxmax()!r} is missing in {empty.max():.0%} of the rows"
        return f", between which {self.grid.counts['absent']:,} steps are absent" if self.grid.counts["absent"] else ""


def _complete(gaps: Array, starts: Array, offsets: Array) -> Array:
    """Tell which windows have no gap in the rows that `offsets` span."""
    before = np.concatenate([[0], np.cumsum(gaps)])
    return np.asarray(before[starts + offsets.max() + 1] == before[starts + offsets.min()])
