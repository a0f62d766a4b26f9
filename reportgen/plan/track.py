"""One set of windows, held out or for training, in order and with its target in real units."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.plan.own_past import OwnPast
from reportgen.plan.scale import Rows, TargetScale
from reportgen.plan.timeline import Timeline, is_dated
from reportgen.results.common import Array
from reportgen.results.config import Config
from reportgen.results.steps import BY_MONTHS, DAY, split_step, step_seconds


class Track:
    def __init__(
        self, windows: Windows, timeline: Timeline, config: Config, output: int, own_past: OwnPast | None
    ) -> None:
        self.windows, self.timeline, self.own_past = windows, timeline, own_past
        self.scale = TargetScale(config.target, windows)
        self.actual = self.scale.actual(output)
        self.target = None if windows.target is None else windows.target[:, :, output]  # in the model's units
        name = None if own_past is None else windows.names["dynamic"][own_past.column]
        self._past_units = config.features.get(name) if name and name == config.target.past else None

    def scaled_past(self, rows: Rows) -> Array | None:
        """(windows, lookback): the target's own history on the scale of `target`, if some input holds it."""
        if self.own_past is None:
            return None
        return self.own_past.to_target.real(self.windows.inputs["dynamic"][rows, :, self.own_past.column].astype("f8"))

    def real_past(self, rows: Rows) -> Array | None:
        if self.own_past and self._past_units:
            return self._past_units.real(self.windows.inputs["dynamic"][rows, :, self.own_past.column].astype("f8"))
        past = self.scaled_past(rows)
        return None if past is None else self.scale.real(past, rows)

    def trajectory(self, rows: Rows) -> Array:
        """(windows, steps): the longest unbroken run of the target that is known, on the model's scale."""
        joined = self.own_past and self.own_past.lead == 0
        parts = (self.scaled_past(rows) if joined else None, None if self.target is None else self.target[rows])
        return np.hstack(
            [self.windows.inputs["dynamic"][rows, :0, 0], *(p for p in parts if p is not None)], dtype="f8"
        )

    def step_times(self, step: str | None, horizon: int) -> Array | None:
        """(windows, horizon) dates of the forecast steps. With no known step, those of the first step only.

        They are on the report's clock, where a day is not always 24 hours.
        """
        time = self.windows.time
        if time is None or not is_dated(self.windows):
            return None
        if step and step_seconds(step) < DAY:
            return self.windows.on_the_clock(time[:, None] + step_seconds(step) * np.arange(horizon))
        time = self.windows.on_the_clock(time)
        if step is None:
            return time[:, None]
        if split_step(step)[1] in BY_MONTHS:
            months = step_seconds(step) // step_seconds("1mo")
            return (time.astype("M8[M]")[:, None] + months * np.arange(horizon)).astype("M8[s]")
        return time[:, None] + step_seconds(step) * np.arange(horizon)


def step_keys(tracks: list[Track], tick: float, *, by_series: bool = True) -> list[Array]:
    """For each track, (windows,) whole numbers that count steps, so that equal ones mean the same series and time."""
    times = [track.windows.time.astype("f8") for track in tracks if track.windows.time is not None]
    ticks = [np.round((time - times[0][0]) / tick).astype("i8") for time in times]
    names = [track.windows.series for track in tracks if track.windows.series is not None]
    if not by_series or len(names) < len(tracks):
        return ticks
    every = np.unique(np.concatenate(names))
    return [spaced(np.searchsorted(every, own), steps) for own, steps in zip(names, ticks, strict=True)]


def spaced(series: Array, steps: Array) -> Array:
    """One number for both, with the series so far apart that no lag leads from one to another."""
    return (series.astype("i8") << 40) + steps
