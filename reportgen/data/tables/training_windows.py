"""Make windows to train on: split by time, scaled, and with calendar inputs."""

import numpy as np

from reportgen.data.tables.encoding import Encoder
from reportgen.data.tables.grid import Grid
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.sliding_windows import Features, SlidingWindows, make_features
from reportgen.data.tables.split import SPLITS, find_boundaries
from reportgen.data.tables.target_scale import floor_at_zero, scale_by_series
from reportgen.data.values import format_time
from reportgen.errors import InputError
from reportgen.records import Array

MOST_DEVIATIONS = 1e8  # from training's mean. The model squares its inputs, and float32 ends at 1e38


class TrainingWindows(SlidingWindows):
    def __init__(self, grid: Grid, options: TableOptions, *, future_covers_past: bool = False) -> None:
        observed = np.unique(grid.steps[grid.observed])
        self.boundaries = find_boundaries(observed, grid.frequency, options)
        split = np.searchsorted(self.boundaries, grid.steps, side="right")
        self.encoder = Encoder(training=grid.observed & (split == 0))

        features = make_features(grid, options, self.encoder.encode)
        trained_seconds = (self.boundaries[0] - observed[0]) * grid.frequency.seconds
        for name, angle in grid.frequency.cycles(grid.wall, trained_seconds).items():
            features["future"] |= self.encoder.cycle(f"{name} (calendar)" if name in grid.values else name, angle)
        self.by_series = scale_by_series(grid, self.encoder.training, options.lookback)
        if self.by_series:
            del self.encoder.units[options.target]
            offset, scale = self.by_series.offset[grid.series], self.by_series.scale[grid.series]
            features["dynamic"][options.target] = ((grid.values[options.target] - offset) / scale).to_numpy("f4")
        self.floor = floor_at_zero(
            grid.target[self.encoder.training], self.by_series or self.encoder.units[options.target]
        )
        _refuse_wild_values(grid, features)
        super().__init__(grid, options, features, future_covers_past=future_covers_past)

        inside = split[self.starts] == split[self.starts + options.horizon - 1]
        self.splits = {name: self.starts[inside & (split[self.starts] == n)] for n, name in enumerate(SPLITS)}
        self.straddling = int(np.sum(~inside))
        for name, found in self.splits.items():
            if not len(found):
                raise InputError(
                    f"No whole window of {options.lookback} + {options.horizon} steps fits the {name} part of the "
                    f"table's {len(observed):,} times{self.gaps_hint()}. Shorten --lookback or --horizon, "
                    f"{'move --test-from, ' if options.test_from else ''}or give more data."
                )

    def arrays(self, starts: Array) -> dict[str, Array]:
        arrays = super().arrays(starts)
        if self.by_series:
            series = self.grid.series[starts]
            arrays |= {"target_offset": self.by_series.offset[series], "target_scale": self.by_series.scale[series]}
        return arrays


def _refuse_wild_values(grid: Grid, features: Features) -> None:
    for name, values in (feature for own in features.values() for feature in own.items()):
        if (wild := np.abs(values) > MOST_DEVIATIONS).any():
            row = int(wild.argmax())
            series = f" in the series {own!r}" if (own := str(grid.series_names[grid.series[row]])) else ""
            time = format_time(grid.frequency.times(grid.steps[[row]])[0])
            raise InputError(
                f"The value of {name!r} at {time}{series} is too far "
                "from those of the training period to compute with. Correct it, or name it with --missing."
            )
