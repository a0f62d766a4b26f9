"""Windows over a grid, split by time. Only their positions are kept: values are cut out when asked for."""

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.feature_names import NAMING_ORDER, in_stream
from reportgen.results.common import STREAMS, Array, Stream
from reportgen.tables.encoding import Encoder
from reportgen.tables.grid import Grid
from reportgen.tables.request import Request

PARTS = ("training", "validation", "test")
CUTS = (0.7, 0.85)


class Windowed:
    """A window is known by the row of its first forecast step."""

    def __init__(self, grid: Grid, request: Request, *, future_covers_past: bool = False) -> None:
        self.grid, self.request = grid, request
        lookback, horizon = request.lookback, request.horizon
        moments = np.unique(grid.ticks[grid.observed])
        self.cuts = moments[(np.array(CUTS) * len(moments)).astype(int)]
        part = np.searchsorted(self.cuts, grid.ticks, side="right")
        self.encoder = Encoder(training=grid.observed & (part == 0))

        features = self._encode((self.cuts[0] - moments[0]) * grid.clock.seconds)
        limits.check_count("The number of features", sum(map(len, features.values())), limits.FEATURES)
        self.names = {stream: list(found) for stream, found in features.items()}
        self.rows = {
            s: np.column_stack([*found.values(), np.empty((len(part), 0), "f4")]) for s, found in features.items()
        }
        self.rows_of_target = np.where(np.isnan(grid.target), np.nan, features["dynamic"][request.target])
        self.offsets: dict[Stream, Array] = {
            "static": np.array(-1),
            "dynamic": np.arange(-lookback, 0),
            "future": np.arange(-lookback if future_covers_past else 0, horizon),
        }

        starts = np.arange(lookback, len(part) - horizon + 1)
        whole = _complete(np.isnan(self.rows_of_target), starts, np.arange(horizon))
        for stream, offsets in self.offsets.items():
            whole &= _complete(np.isnan(self.rows[stream]).any(axis=1), starts, offsets)
        starts = starts[whole]
        inside = part[starts] == part[starts + horizon - 1]
        self.parts = {name: starts[inside & (part[starts] == n)] for n, name in enumerate(PARTS)}
        self.straddling = int(np.sum(~inside))
        self.gapped = self._possible() - len(starts)
        for name, found in self.parts.items():
            if not len(found):
                raise InputError(
                    f"No whole window of {lookback} + {horizon} steps fits the {name} part of the table's "
                    f"{len(moments):,} times{self._gaps_hint()}. Shorten --lookback or --horizon, or give more data."
                )

    def take(self, starts: Array) -> tuple[dict[Stream, Array], Array]:
        inputs = {stream: self.rows[stream][np.add.outer(starts, self.offsets[stream])] for stream in STREAMS}
        return inputs, self.rows_of_target[np.add.outer(starts, np.arange(self.request.horizon))][:, :, None]

    def arrays(self, starts: Array) -> dict[str, Array]:
        """The contents of an .npz file."""
        inputs, target = self.take(starts)
        arrays = {"target": target, "time": self.grid.clock.times(self.grid.ticks[starts])}
        for stream in STREAMS:
            if self.names[stream]:
                arrays |= {stream: inputs[stream], f"{stream}_names": np.array(self.names[stream])}
        return arrays | ({"series": self.grid.series_names[self.grid.series[starts]]} if self.request.series else {})

    def _encode(self, trained_span: float) -> dict[Stream, dict[str, Array]]:
        request, grid = self.request, self.grid
        if request.target in (*request.future, *request.static):
            raise InputError(
                f"{request.target!r} is the target, so it is not known ahead. Its past is always an input."
            )
        roles = {"dynamic": (request.target, *request.past), "future": request.future, "static": request.static}
        features: dict[Stream, dict[str, Array]] = {stream: {} for stream in STREAMS}
        used: set[str] = set()
        for stream in NAMING_ORDER:
            for column in dict.fromkeys(roles[stream]):
                name = in_stream(column, stream) if column in used else column
                features[stream] |= self.encoder.encode(
                    name, (grid.static if stream == "static" else grid.values)[column]
                )
                used.add(column)
        for name, angle in grid.clock.cycles(grid.wall, trained_span).items():
            features["future"] |= self.encoder.cycle(f"{name} (calendar)" if name in used else name, angle)
        return features

    def _possible(self) -> int:
        """How many windows there would be without gaps."""
        ticks, series = self.grid.ticks[self.grid.observed], self.grid.series[self.grid.observed]
        firsts = np.flatnonzero(np.diff(series, prepend=-1))
        lengths = np.maximum.reduceat(ticks, firsts) - ticks[firsts] + 1
        return int(np.maximum(lengths - self.request.lookback - self.request.horizon + 1, 0).sum())

    def _gaps_hint(self) -> str:
        empty = self.grid.values[self.grid.observed].isna().mean()
        if empty.max() > 0.05:
            return f", and {empty.idxmax()!r} is missing in {empty.max():.0%} of the rows"
        return f", between which {self.grid.counts['absent']:,} steps are absent" if self.grid.counts["absent"] else ""


def _complete(gaps: Array, starts: Array, offsets: Array) -> Array:
    before = np.concatenate([[0], np.cumsum(gaps)])
    return np.asarray(before[starts + offsets.max() + 1] == before[starts + offsets.min()])
