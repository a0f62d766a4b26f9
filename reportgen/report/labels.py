"""Names, units and axes, as every section's text and figures give them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import zip_longest

import numpy as np

from reportgen.analyses.calibration import SliceCoverage
from reportgen.analyses.capture import Capture
from reportgen.analyses.failures import Slice
from reportgen.analyses.importance import Importance
from reportgen.analyses.overview import Example
from reportgen.analyses.partial_dependence import OFF, Grid, PartialDependence
from reportgen.data.frequency import DAY, MONTHS, WEEK, WEEKDAYS, YEAR
from reportgen.data.values import is_flag
from reportgen.models.description import Axis, Layer, Span
from reportgen.records import Array
from reportgen.results import Results
from reportgen.text import times
from reportgen.text.names import shorten
from reportgen.text.numbers import level, percent

Scale = tuple[Array, str]  # evenly spaced values, and the axis title

BASELINES = {
    "step-mean": "the average",
    "step-median": "the median",
    "series-median": "each series’ median",
    "series-mean": "each series’ average",
    "last-week": "repeating last week",
    "last-year": "repeating last year",
    "trees": "boosted trees",
    "persistence": "repeating the last value",
    "seasonal": "repeating the last season",
    "ridge": "linear regression on all inputs",
    "step-ridge": "linear regression by step",
}
SAME_TIME: dict[float, str] = {DAY: "yesterday", WEEK: "last week", 52 * WEEK: "last year", YEAR: "last year"}
METHODS = {"saliency": "saliency", "integrated": "integrated gradients", "permutation": "swapping"}
POSITION_TITLES = {
    "decoder": "Decoder position",
    "slots": "Memory slot",
    "mixed-scales": "Encoder position (mixed scales)",
    "positions": "Position",
    "inputs": "Input",
}


def spoken_series(name: str) -> str:
    """A bare number would read as a count."""
    return f"series {name}" if name.isdigit() else name


class Labels:
    def __init__(self, results: Results) -> None:
        self._config, self._scope, self._step = results.config, results.scope, results.scope.frequency
        drivers = importance.by_name() if (importance := results.get(Importance)) else {}
        self.numbers = {name: n for n, name in enumerate(drivers, 1)}
        self._labels = dict(results.config.labels)
        for name, driver in drivers.items():
            if driver.variable and name in self._labels:  # a part without a label takes its variable's
                inherited = {part: self._labels[name] + part.removeprefix(name) for part in driver.members}
                self._labels = inherited | self._labels
        self._flags = dependence.flags if (dependence := results.get(PartialDependence)) else {}
        self.layers = {own.name: own.label for own in capture.layers} if (capture := results.get(Capture)) else {}
        self.unit = self.text(results.config.target.unit, 16) or "units"

    def text(self, words: str, width: int = 28) -> str:
        return shorten(words, width)

    def name(self, name: str, width: int = 28) -> str:
        """A shortened input also carries its number in the summary's table, so that no two read the same."""
        label = self._labels.get(name, name)
        if (short := self.text(label, width)) == label or name not in self.numbers:
            return short
        return f"{self.text(label, width - 4)} #{self.numbers[name]}"

    def unit_of(self, feature: str) -> str:
        return self.text(self._config.units_of(feature).unit, 16)

    def slice_name(self, found: Slice | SliceCoverage, width: int = 28) -> str:
        """`width` is for the name alone: a number is never cut."""
        if found.kind == "size":
            unit = "" if self._scope.within_series else self.text(self._config.target.unit, 16)
            return f"forecasts {found.value.replace('-', '−')} {unit}".strip()
        if found.kind not in ("level", "range"):
            return self.text(spoken_series(found.value), width + 12)
        if found.value == "missing":
            return f"{self.name(found.by, width)} missing"
        name = self.name(found.by, width) + (" =" if found.kind == "level" else "")
        if found.by in self._config.categories:
            return f"{name} {self.text(found.value, width)}"
        return f"{name} {found.value.replace('-', '−')} {self.unit_of(found.by)}".strip()

    def point(self, grid: Grid, index: int, width: int = 28, *, short: bool = False) -> str:
        """A point of a grid, with its unit, unless it is `short`."""
        value, feature = grid.values[index], grid.feature or ""
        if grid.kind == "category":
            member = grid.categories[value]
            if grid.feature:  # a code, whose values the config names
                return self.text(member, width)
            own = self._config.labels.get(member) or member.removeprefix(grid.driver).lstrip("=_ :-") or member
            return self.text(f"{grid.driver} {own}" if own.isdigit() and not short else own or "none", width)
        if grid.kind == "hour":
            return f"{value:02}:00"
        if grid.kind in ("weekday", "month"):
            return (WEEKDAYS if grid.kind == "weekday" else MONTHS)[value][: 3 if short else None]
        if grid.kind == "cycle":
            return percent(value) + ("" if short else " through the cycle")
        if feature in self._flags and is_flag(np.round(grid.values, 3)):
            return "on" if value > OFF else "off"
        if grid.relative:
            return f"{value:+z.1f} SD".replace("-", "−")
        whole = grid.kind == "levels" and abs(value - round(value)) < 1e-4
        words = f"{round(value):,}".replace("-", "−") if whole else level(value, np.ptp(grid.values))
        return words if short else f"{words} {self.unit_of(feature)}".strip()

    def grid_title(self, grid: Grid, *, past: bool = False) -> str:
        if grid.kind == "cycle":
            return "Place in the cycle"
        feature = grid.feature or grid.driver
        unit = "SD from its series’ mean" if grid.relative else self.unit_of(feature)
        member = self.name(feature, 14) if feature != grid.driver else ""
        held = f"for the last {self.duration(grid.held)}" if grid.held else ""
        words = ", ".join(filter(None, (member, "past mean" if past else "", unit, held)))
        return words or ("Value" if grid.kind == "number" else "")

    def moment(self, example: Example, step: int | None = None) -> str:
        """The window's first forecast step in full or, briefly, another of its steps, from 1."""
        start = times.read_moment(example.time)
        if step is None:
            return times.spoken(start, self._step) if start else example.time or f"window {example.number}"
        if start and self._step:
            with suppress(OverflowError, ValueError):  # past the year 9999
                moment = times.later(start, self._step, step - 1, self._config.timezone)
                return times.spoken(moment, self._step, short=True)
        return f"{self.duration(step)} ahead"

    def period(self, first: float, last: float, *, dated: bool) -> str:
        ends = (times.day(times.from_seconds(end)) if dated else f"{end:,.10g}" for end in (first, last))
        return " to ".join(dict.fromkeys(ends))

    def day(self, time: str) -> str:
        return times.day(moment) if (moment := times.read_moment(time)) else time

    def baseline_title(self, name: str) -> str:
        words = self.baseline(name)
        return words if words == self.text(name, 24) else words[0].upper() + words[1:]

    def baseline(self, name: str) -> str:
        if name == "seasonal" and self._scope.season:
            return f"repeating the last {self.duration(self._scope.season)}"
        if name == "persistence" and self._scope.ahead == "at-most" and self._scope.gap:
            return f"repeating the value of {self.duration(self._scope.gap + 1)} before"
        return BASELINES.get(name) or f"{'the challenger ' if self._scope.features else ''}{self.text(name, 24)}"

    def duration(self, steps: int, until: int | None = None) -> str:
        return times.duration(self._step, steps, until)

    def key(self, layer: Layer, index: int) -> str:
        span, name = (own[index] if own else None for own in (layer.spans, layer.key_inputs))
        if index in layer.tokens:
            return "a token that stands for no time and no input"
        parts = [self.name(name) if isinstance(name, str) else "", self._span(span) if isinstance(span, tuple) else ""]
        return ", ".join(filter(None, parts)) or f"position {index + 1}"

    def _span(self, span: Span) -> str:
        return (
            f"{self.duration(span[1], span[0])} back"
            if span[1] > 0
            else f"{self.duration(1 - span[0], 1 - span[1])} ahead"
        )

    def key_ticks(self, layer: Layer) -> list[str] | None:
        """Where the keys are no even scale of time, a few letters for each."""
        if layer.key_axis not in ("spans", "inputs"):
            return None
        size = times.time_unit(self._step, self._scope.lookback)[0]
        ticks = []
        for span, name in zip_longest(layer.spans or (), layer.key_inputs or ()):
            ends = dict.fromkeys(f"{lag * size:g}" if lag > 0 else f"+{(1 - lag) * size:g}" for lag in span or ())
            ticks.append(f"{self.name(name, 12) if name else ''} {'–'.join(ends)}".strip() or "token")
        return ticks

    def row_ticks(self, layer: Layer) -> list[str] | None:
        places, names = layer.kept_rows or range(layer.rows), None
        if layer.row_axis == "positions" and layer.computed_rows == layer.keys:
            names = self.key_ticks(layer) or (layer.key_lags and [f"{lag:g}" for lag in self.keys(layer)[0]])
        if names:
            return [names[n] for n in places]
        return [str(n + 1) for n in places] if layer.kept_rows else None

    def stretch(self, newest: int, oldest: int) -> str:
        """Of the past."""
        back = oldest + self._scope.gap
        named = SAME_TIME.get(self._step.seconds * back) if self._step else None
        if oldest - newest + 1 == self._scope.horizon and newest > 1 and (named or back == self._scope.season):
            return f"same time {named or self.duration(back) + ' ago'}"
        return f"last {self.duration(oldest)}" if newest == 1 else f"{self.duration(newest, oldest)} back"

    def of_layers(self, names: Iterable[str]) -> list[str]:
        return list(map(self.layer, names))

    def layer(self, name: str) -> str:
        return self.layers.get(name, name)

    def lags(self) -> Scale:
        """The axis of the past, oldest step first."""
        return self._times(np.arange(self._scope.lookback, 0, -1), "back")

    def steps(self) -> Scale:
        return self._times(np.arange(1, self._scope.horizon + 1), "ahead")

    def keys(self, layer: Layer) -> Scale:
        return self._positions(layer, layer.key_axis, layer.keys)

    def rows(self, layer: Layer) -> Scale:
        if layer.row_axis == "positions" and layer.computed_rows == layer.keys and layer.key_axis != "positions":
            return np.arange(1, layer.rows + 1), self.keys(layer)[1]
        return self._positions(layer, layer.row_axis, layer.rows)

    def _times(self, steps: Array, direction: str) -> Scale:
        count, period = times.time_unit(self._step, int(steps.max()))
        return steps * count, f"{period.capitalize()}s {direction}"

    def _positions(self, layer: Layer, axis: Axis, count: int) -> Scale:
        if axis == "lags":
            return self._times(np.array(layer.key_lags), "back")
        if axis == "spans":
            ahead = any(span and span[1] < 1 for span in layer.spans or ())
            return np.arange(1, count + 1), self.lags()[1] + ", or ahead with +" * ahead
        return np.arange(1, count + 1), POSITION_TITLES[axis]
