"""Axis titles, and users' names cut to fit."""

import numpy as np

from reportgen import phrasing, typeface
from reportgen.results import Results
from reportgen.results.common import Array
from reportgen.results.model import Axis, Layer

STREAM_TITLES = {"static": "Static", "dynamic": "Past", "future": "Future"}
POSITION_TITLES = {
    "decoder": "Decoder position",
    "slots": "Memory slot",
    "mixed-scales": "Encoder position (mixed scales)",
    "positions": "Position",
}


def text(words: str, width: int = 28) -> str:
    return phrasing.shorten(typeface.drawable(phrasing.printable(words)), width)


def name(results: Results, driver: str, width: int = 28) -> str:
    return phrasing.label(results, driver, width, typeface.drawable(phrasing.printable(driver)))


def unit(results: Results) -> str:
    return text(phrasing.target_unit(results.config))


def times(results: Results, steps: Array, direction: str) -> tuple[Array, str]:
    count, period = phrasing.time_unit(results.config, int(steps.max()))
    return steps * count, f"{period.capitalize()}s {direction}"


def lags(results: Results) -> tuple[Array, str]:
    """Oldest first."""
    return times(results, np.arange(results.data.lookback, 0, -1), "back")


def steps(results: Results) -> tuple[Array, str]:
    return times(results, np.arange(1, results.data.horizon + 1), "ahead")


def _positions(results: Results, layer: Layer, axis: Axis, count: int) -> tuple[Array, str]:
    if axis == "lags":
        return times(results, np.array(layer.key_lags), "back")
    return np.arange(1, count + 1), POSITION_TITLES[axis]


def keys(results: Results, layer: Layer) -> tuple[Array, str]:
    return _positions(results, layer, layer.key_axis, layer.keys)


def rows(results: Results, layer: Layer) -> tuple[Array, str]:
    return _positions(results, layer, layer.row_axis, layer.rows)
