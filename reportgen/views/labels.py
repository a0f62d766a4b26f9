"""Names, units and axes, as every section's text and figures give them."""

from contextlib import suppress

import numpy as np

from reportgen.results import Results
from reportgen.results.behaviour import Positions
from reportgen.results.common import Array
from reportgen.results.data import Example
from reportgen.results.failures import Slice
from reportgen.results.model import Axis, Layer
from reportgen.results.steps import MONTHS, WEEKDAYS
from reportgen.text import durations, times
from reportgen.text.names import shorten
from reportgen.text.numbers import level, percent

Scale = tuple[Array, str]  # evenly spaced values, and the axis title

OFF = 1e-4  # a flag is on above this, whether it is 0 and 1 or standardised
BASELINES = {
    "step-mean": "the average",
    "step-median": "the median",
    "series-median": "each series’ median",
    "last-week": "repeating last week",
    "last-year": "repeating last year",
    "trees": "boosted trees",
    "persistence": "repeating the last value",
    "seasonal": "repeating the last season",
    "ridge": "linear regression on all inputs",
    "step-ridge": "linear regression by step",
}
METHODS = {"saliency": "saliency", "integrated": "integrated gradients", "permutation": "swapping"}
STREAM_WORDS = {"static": "static", "dynamic": "past", "future": "future"}
POSITION_TITLES = {
    "decoder": "Decoder position",
    "slots": "Memory slot",
    "mixed-scales": "Encoder position (mixed scales)",
    "positions": "Position",
}


class Labels:
    def __init__(self, results: Results) -> None:
        self._step, self._lookback, self._horizon = (
            results.data.rhythm.step,
            results.data.lookback,
            results.data.horizon,
        )
        self._season = results.data.rhythm.season
        drivers = (*results.effects.features, *results.effects.groups)
        self._numbers = {driver.name: n for n, driver in enumerate(drivers, 1)}
        self._config, self._flags = results.config, results.behaviour.flags
        self.least_span = results.config.thresholds.high_tier * results.effects.spread  # so that little looks little
        self.unit = self.text(results.config.target.unit, 16) or "units"

    def text(self, words: str, width: int = 28) -> str:
        return shorten(words, width)

    def name(self, name: str, width: int = 28) -> str:
        """A shortened input also carries its number in the summary's table, so that no two read the same."""
        label = self._config.labels.get(name, name)
        if (short := self.text(label, width)) == label or name not in self._numbers:
            return short
        return f"{self.text(label, width - 4)} #{self._numbers[name]}"

    def unit_of(self, feature: str) -> str:
        return self.text(self._config.units_of(feature).unit, 16)

    def slice_name(self, found: Slice, width: int = 28) -> str:
        """`width` is for the name alone: a number is never cut."""
        if found.kind not in ("level", "range"):
            return self.text(found.value, width + 12)
        value = f"{'= ' * (found.kind == 'level')}{found.value.replace('-', '−')} {self.unit_of(found.by)}"
        return f"{self.name(found.by, width)} {value}".strip()

    def position(self, positions: Positions, index: int, width: int = 28, *, short: bool = False) -> str:
        """With its unit, unless it is `short`."""
        value, feature = positions.values[index], positions.feature or ""
        if positions.kind == "category":
            member = positions.categories[value]
            own = self._config.labels.get(member) or member.removeprefix(positions.driver).lstrip("=_ :-") or member
            return self.text(f"{positions.driver} {own}" if own.isdigit() and not short else own or "none", width)
        if positions.kind == "hour":
            return f"{value:02}:00"
        if positions.kind in ("weekday", "month"):
            return (WEEKDAYS if positions.kind == "weekday" else MONTHS)[value][: 3 if short else None]
        if positions.kind == "cycle":
            return percent(value) + ("" if short else " through the cycle")
        if feature in self._flags and np.isin(np.round(positions.values, 3), (0, 1)).all():
            return "on" if value > OFF else "off"
        if positions.relative:
            return f"{value:+z.1f} SD".replace("-", "−")
        whole = positions.kind == "levels" and abs(value - round(value)) < 1e-4
        words = f"{round(value):,}".replace("-", "−") if whole else level(value, np.ptp(positions.values))
        return words if short else f"{words} {self.unit_of(feature)}".strip()

    def positions_title(self, positions: Positions, *, past: bool = False) -> str:
        if positions.kind == "cycle":
            return "Place in the cycle"
        feature = positions.feature or positions.driver
        unit = "SD from its series’ mean" if positions.relative else self.unit_of(feature)
        member = self.name(feature, 14) if feature != positions.driver else ""
        held = f"for the last {self.duration(positions.held)}" if positions.held else ""
        words = ", ".join(filter(None, (member, "past mean" * past, unit, held)))
        return words or "Value" * (positions.kind == "number")

    def moment(self, example: Example, step: int | None = None) -> str:
        """The window's first forecast step in full or, briefly, another of its steps, from 1."""
        if (start := times.read_moment(example.time)) and step is None:
            return times.spoken(start, self._step)
        if start and self._step and step is not None:
            with suppress(OverflowError, ValueError):  # past the year 9999
                return times.spoken(
                    times.later(start, self._step, step - 1, self._config.timezone), self._step, short=True
                )
        return (example.time or f"window {example.number}") if step is None else f"{self.duration(step)} ahead"

    def period(self, first: float, last: float, *, dated: bool) -> str:
        ends = (times.day(times.from_seconds(end)) if dated else f"{end:,.10g}" for end in (first, last))
        return " to ".join(dict.fromkeys(ends))

    def day(self, time: str) -> str:
        return times.day(moment) if (moment := times.read_moment(time)) else time

    def baseline_title(self, name: str) -> str:
        words = self.baseline(name)
        return words[0].upper() + words[1:]

    def baseline(self, name: str) -> str:
        if name == "seasonal" and self._season:
            return f"repeating the last {self.duration(self._season)}"
        return BASELINES.get(name) or f"the challenger {self.text(name, 20)}"

    def duration(self, steps: int, until: int | None = None) -> str:
        return durations.duration(self._step, steps, until)

    def key(self, layer: Layer, index: int) -> str:
        return f"{self.duration(layer.key_lags[index])} back" if layer.key_lags else f"position {index + 1}"

    def lags(self) -> Scale:
        """Oldest first."""
        return self._times(np.arange(self._lookback, 0, -1), "back")

    def steps(self) -> Scale:
        return self._times(np.arange(1, self._horizon + 1), "ahead")

    def keys(self, layer: Layer) -> Scale:
        return self._positions(layer, layer.key_axis, layer.keys)

    def rows(self, layer: Layer) -> Scale:
        return self._positions(layer, layer.row_axis, layer.rows)

    def _times(self, steps: Array, direction: str) -> Scale:
        count, period = durations.time_unit(self._step, int(steps.max()))
        return steps * count, f"{period.capitalize()}s {direction}"

    def _positions(self, layer: Layer, axis: Axis, count: int) -> Scale:
        if axis == "lags":
            return self._times(np.array(layer.key_lags), "back")
        return np.arange(1, count + 1), POSITION_TITLES[axis]
