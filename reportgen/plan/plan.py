"""Everything about an audit that is settled before the model is asked. Reruns and compared audits can share it."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.donors import among_audited, within_series
from reportgen.plan.groups import find_groups
from reportgen.plan.own_past import OwnPast, find_own_past
from reportgen.plan.pairs import sample_pairs
from reportgen.plan.rhythm import read_season, read_step
from reportgen.plan.sampling import evenly, stratified
from reportgen.plan.scale import Rows, with_window_scales
from reportgen.plan.series import Series
from reportgen.plan.timeline import arrange, is_dated, series_codes
from reportgen.plan.track import Track
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array, Feature, Inputs, Stream
from reportgen.results.config import Config, Settings, Units
from reportgen.results.data import Rhythm

CHUNK_CELLS = 2**21  # input values handled at a time, which keeps memory flat
MOST_LEVELS = 7


class Plan:
    """Actual values are in the target's real units. Inputs stay in the model's."""

    def __init__(
        self, windows: Windows, train: Windows | None, config: Config, settings: Settings, horizon: int
    ) -> None:
        config = with_window_scales(config, windows)
        self.windows, self.train, self.config, self.settings, self.horizon = windows, train, config, settings, horizon
        self.cells = sum(values[0].size for values in windows.inputs.values())
        self.columns: dict[str, tuple[Stream, int]] = {
            name: (stream, column) for stream, names in windows.names.items() for column, name in enumerate(names)
        }
        self.held_out = self._track_held_out()
        self.timeline, self.scale, self.actual = self.held_out.timeline, self.held_out.scale, self.held_out.actual
        self.rhythm, self.training = self._read_rhythm(), None if train is None else self._track_training(train)

        self.series = Series(self.timeline.series if self.timeline.unnamed_series else series_codes(windows))
        self.between = {name for name in self.columns if self.series.only_between(self.values_of(name))}
        self.features = tuple(Feature(name, self.columns[name][0], self._deviation(name)) for name in self.columns)
        self.found_groups = find_groups(windows, self.series, config.groups, config.thresholds.move_together)
        self.groups = config.groups | self.found_groups

        grouped = {member for members in self.groups.values() for member in members}
        self.drivers = self.groups | {name: (name,) for name in self.columns if name not in grouped}
        self.config = self._with_units_of_past()

        self.rows = self.timeline.order[stratified(len(windows), settings.windows, self.rng("sample"))]
        self.audited = windows.take(self.rows)
        self.swaps = self.swaps_between = among_audited(self.rows, self.rng("swaps"))
        if self.series.several:
            self.swaps = within_series(self.rows, self.timeline.order, self.series, self.rng("swaps within"))
        self.pairs = sample_pairs(len(self.rows), horizon, self.rng("pairs"), all_steps=settings.all_steps)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that no section's draws depend on another's."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def pick(self, rows: Rows) -> Inputs:
        """Some of the audited windows."""
        return {stream: values[rows] for stream, values in self.audited.items()}

    def values_of(self, feature: str) -> Array:
        """In every usable window."""
        stream, column = self.columns[feature]
        return self.windows.inputs[stream][..., column]

    def is_known_ahead(self, feature: str) -> bool:
        """Whether it has a value for each forecast step."""
        return self.columns[feature][0] == "future" and self.values_of(feature).shape[1] >= self.horizon

    def at_each_step(self, feature: str) -> Array:
        """(windows, horizon) if it is known ahead, else (windows, 1): its last value."""
        values = self.values_of(feature)
        return values[:, -self.horizon :] if self.is_known_ahead(feature) else values.reshape(len(values), -1)[:, -1:]

    def clock_moments(self) -> Array | None:
        """The timeline's moments, on the report's clock."""
        time = self.windows.time
        return self.timeline.moments() if time is None else self.windows.on_the_clock(time).astype("f8")

    def window_means(self, feature: str) -> Array:
        return self.values_of(feature).reshape(len(self.windows), -1).mean(axis=1, dtype="f8")

    def levels_of(self, feature: str) -> Array | None:
        """The values of a flag or a code, in order. None for a measurement."""
        values = self.values_of(feature)
        if len(np.unique(values[:: -(-len(values) // 64)])) > MOST_LEVELS:  # which settles most without sorting all
            return None
        return levels if len(levels := np.unique(values)) <= MOST_LEVELS else None

    def chunks(self, count: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
        return batch_places(count, int(np.clip(cells // self.cells, 8, 512)))

    def _deviation(self, feature: str) -> float:
        values = self.values_of(feature)
        within = self.series.several and feature not in self.between
        return float(self.series.deviations(values).mean() if within else values.std(dtype="f8"))

    def _track_held_out(self) -> Track:
        windows, config, output = self.windows, self.config, self.settings.output_index
        timeline = arrange(windows, self.horizon, config.step)
        declared = None if config.target.past is None else self.columns[config.target.past][1]
        own_past = find_own_past(windows, timeline, output, declared)
        if own_past and own_past.tick and not timeline.tick:
            timeline = arrange(windows, self.horizon, config.step, own_past.tick)
        if own_past is None and declared is not None:
            own_past = OwnPast(declared, Units())
        return Track(windows, timeline, config, output, own_past)

    def _track_training(self, train: Windows) -> Track:
        tick = self.timeline.tick if is_dated(train) == is_dated(self.windows) else None
        timeline = arrange(train, self.horizon, self.config.step, tick)
        return Track(train, timeline, self.config, self.settings.output_index, self.held_out.own_past)

    def _read_rhythm(self) -> Rhythm:
        own_past, step = self.held_out.own_past, self.config.step or read_step(self.windows, self.timeline)
        if own_past is None:
            return Rhythm(None, step, self.config.target.season)
        rows = evenly(len(self.windows), 256)
        known = self.held_out.trajectory(rows) if own_past.lead == 0 else self.held_out.scaled_past(rows)
        season = self.config.target.season or read_season(step, known)
        return Rhythm(self.windows.names["dynamic"][own_past.column], step, season, own_past.lead or 0)

    def _with_units_of_past(self) -> Config:
        """The input that holds the target's past has the target's real units, however it was scaled."""
        config, own_past, name = self.config, self.held_out.own_past, self.rhythm.past
        if own_past is None or name is None or name in config.features or config.target.by_window:
            return config
        target, way = config.target, own_past.to_target
        if not isinstance(way, Units):
            return config
        if name == target.past and (way.offset, way.scale) == (0, 1):
            return config
        units = Units(
            target.unit, target.offset + target.scale * way.offset, target.scale * way.scale, target.transform
        )
        return replace(config, features=config.features | {name: units})
