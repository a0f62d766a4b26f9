"""Every whole window of a grid. Only their positions are kept: values are cut out when asked for."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.inputs import limits
from reportgen.inputs.feature_names import NAMING_ORDER, in_stream
from reportgen.results.common import STREAMS, Array, Stream
from reportgen.tables.grid import Grid
from reportgen.tables.request import Request

Features = dict[Stream, dict[str, Array]]


def make_features(
    grid: Grid, request: Request, encode: Callable[[str, pd.Series, Stream], dict[str, Array]]
) -> Features:
    """The target's own past comes first."""
    roles = {"dynamic": (request.target, *request.past), "future": request.future, "static": request.static}
    features: Features = {stream: {} for stream in STREAMS}
    used: set[str] = set()
    for stream in NAMING_ORDER:
        for column in dict.fromkeys(roles[stream]):
            name = in_stream(column, stream) if column in used else column
            features[stream] |= encode(name, (grid.static if stream == "static" else grid.values)[column], stream)
            used.add(column)
    return features


class Cutter:
    """A window is known by the row of its first forecast step."""

    def __init__(self, grid: Grid, request: Request, features: Features, *, future_covers_past: bool = False) -> None:
        self.grid, self.request = grid, request
        lookback, horizon, length = request.lookback, request.horizon, len(grid.ticks)
        limits.check_count("The number of features", sum(map(len, features.values())), limits.FEATURES)
        self.names = {stream: list(found) for stream, found in features.items()}
        self.rows = {
            s: np.column_stack([*found.values(), np.empty((length, 0), "f4")]) for s, found in features.items()
        }
        self.rows_of_target = np.where(np.isnan(grid.target), np.nan, features["dynamic"][request.target])
        self.offsets: dict[Stream, Array] = {
            "static": np.array(-1),
            "dynamic": np.arange(-lookback, 0),
            "future": np.arange(-lookback if future_covers_past else 0, horizon),
        }
        self.window_bytes = 4 * (horizon + sum(self.offsets[s].size * len(self.names[s]) for s in STREAMS))

        starts = np.arange(lookback, length - horizon + 1)
        whole = _complete(np.isnan(self.rows_of_target), starts, np.arange(horizon))
        for stream, offsets in self.offsets.items():
            whole &= _complete(np.isnan(self.rows[stream]).any(axis=1), starts, offsets)
        self.starts = starts[whole]
        self.gapped = int(np.maximum(grid.lengths - lookback - horizon + 1, 0).sum()) - len(self.starts)

    def take(self, starts: Array) -> tuple[dict[Stream, Array], Array]:
        inputs = {stream: self.rows[stream][np.add.outer(starts, self.offsets[stream])] for stream in STREAMS}
        return inputs, self.rows_of_target[np.add.outer(starts, np.arange(self.request.horizon))][:, :, None]

    def labels(self, starts: Array) -> dict[str, Array]:
        """The windows' times and series."""
        grid = self.grid
        series = {"series": grid.series_names[grid.series[starts]]} if self.request.series else {}
        return {"time": grid.clock.times(grid.ticks[starts]), **series}

    def arrays(self, starts: Array) -> dict[str, Array]:
        """The contents of an .npz file."""
        inputs, target = self.take(starts)
        arrays = {"target": target, **self.labels(starts)}
        for stream in STREAMS:
            if self.names[stream]:
                arrays |= {stream: inputs[stream], f"{stream}_names": np.array(self.names[stream])}
        return arrays

    def gaps_hint(self) -> str:
        """The end of a sentence about the table's times."""
        empty = self.grid.values[self.grid.observed].isna().mean()
        if empty.max() > 0.05:
            return f", and {empty.idxmax()!r} is missing in {empty.max():.0%} of the rows"
        return f", between which {self.grid.counts['absent']:,} steps are absent" if self.grid.counts["absent"] else ""


def _complete(gaps: Array, starts: Array, offsets: Array) -> Array:
    before = np.concatenate([[0], np.cumsum(gaps)])
    return np.asarray(before[starts + offsets.max() + 1] == before[starts + offsets.min()])
