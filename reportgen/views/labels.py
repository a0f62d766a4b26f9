"""Names, units and axes, as every section's text and figures give them."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Array
from reportgen.results.model import Axis, Layer
from reportgen.text import durations
from reportgen.text.names import shorten

Scale = tuple[Array, str]  # evenly spaced values, and the axis title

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
        self.unit = self.text(results.config.target.unit, 16) or "units"

    def text(self, words: str, width: int = 28) -> str:
        return shorten(words, width)

    def name(self, name: str, width: int = 28) -> str:
        """A shortened input also carries its number in the summary's table, so that no two read the same."""
        if (short := self.text(name, width)) == name or name not in self._numbers:
            return short
        return f"{self.text(name, width - 4)} #{self._numbers[name]}"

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
