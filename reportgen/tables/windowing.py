"""Windows to train on: split by time, scaled, and with calendar inputs."""

import numpy as np

from reportgen.errors import InputError
from reportgen.results.common import Array
from reportgen.tables.cutting import Cutter, make_features
from reportgen.tables.encoding import Encoder
from reportgen.tables.grid import Grid
from reportgen.tables.request import Request
from reportgen.tables.split import PARTS, find_cuts
from reportgen.tables.target import floor_at_zero, scale_by_series


class Windowed(Cutter):
    def __init__(self, grid: Grid, request: Request, *, future_covers_past: bool = False) -> None:
        moments = np.unique(grid.ticks[grid.observed])
        self.cuts = find_cuts(moments, grid.clock, request)
        part = np.searchsorted(self.cuts, grid.ticks, side="right")
        self.encoder = Encoder(training=grid.observed & (part == 0))

        features = make_features(grid, request, self.encoder.encode)
        for name, angle in grid.clock.cycles(grid.wall, (self.cuts[0] - moments[0]) * grid.clock.seconds).items():
            features["future"] |= self.encoder.cycle(f"{name} (calendar)" if name in grid.values else name, angle)
        self.by_series = scale_by_series(grid, self.encoder.training, request.lookback)
        if self.by_series:
            del self.encoder.units[request.target]
            offset, scale = self.by_series.offset[grid.series], self.by_series.scale[grid.series]
            features["dynamic"][request.target] = ((grid.values[request.target] - offset) / scale).to_numpy("f4")
        self.floor = floor_at_zero(grid.target, self.by_series or self.encoder.units[request.target])
        super().__init__(grid, request, features, future_covers_past=future_covers_past)

        inside = part[self.starts] == part[self.starts + request.horizon - 1]
        self.parts = {name: self.starts[inside & (part[self.starts] == n)] for n, name in enumerate(PARTS)}
        self.straddling = int(np.sum(~inside))
        for name, found in self.parts.items():
            if not len(found):
                raise InputError(
                    f"No whole window of {request.lookback} + {request.horizon} steps fits the {name} part of the "
                    f"table's {len(moments):,} times{self.gaps_hint()}. Shorten --lookback or --horizon, "
                    f"{'move --test-from, ' if request.test_from else ''}or give more data."
                )

    def arrays(self, starts: Array) -> dict[str, Array]:
        arrays, series = super().arrays(starts), self.grid.series[starts]
        if self.by_series:
            arrays |= {"target_offset": self.by_series.offset[series], "target_scale": self.by_series.scale[series]}
        return arrays
