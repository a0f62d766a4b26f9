"""What the sections on attention share. Weights are given relative to uniform, so that flat looks flat."""

from typing import Literal

import numpy as np

from reportgen.results import Results
from reportgen.results.attention import Attention
from reportgen.results.common import Array, record
from reportgen.results.findings import Status
from reportgen.results.judgement import LayerFlags
from reportgen.results.model import Layer

MOST_HEADS = 16


@record
class LayerView:
    layer: Layer
    studied: Attention
    flags: LayerFlags
    pattern: Status
    matters: Status
    harm: Literal["adds", "lowers", "unclear"] | None  # what forcing it uniform does to the error, if it matters


@record
class HeadGrid:
    layer: Layer
    ratios: Array  # (heads, rows, keys)
    lowest: float
    highest: float
    cut_short: bool


@record
class RowProfiles:
    layer: Layer
    ratios: dict[int, Array]  # by row


def layer_view(results: Results, studied: Attention) -> LayerView:
    name = studied.layer.name
    pattern, matters = (results.finding(check, name).status for check in ("attention-has-pattern", "attention-matters"))
    change = studied.uniform.mae_change if studied.uniform and matters == "pass" else None
    harm: Literal["adds", "lowers", "unclear"] | None = None
    if change and change.low is not None:
        harm = "adds" if change.low > 0 else "lowers" if change.bounds()[1] < 0 else "unclear"
    return LayerView(studied.layer, studied, results.judgement.layers[name], pattern, matters, harm)


def relative(layer: Layer, weights: Array) -> Array:
    """(..., rows, keys) weights over what uniform attention would give."""
    return weights * np.reshape(layer.visible_keys or layer.keys, (-1, 1))


def head_grid(layer: Layer, maps: Array) -> HeadGrid:
    ratios = relative(layer, maps[:MOST_HEADS])
    return HeadGrid(layer, ratios, float(ratios.min()), float(ratios.max()), layer.heads > MOST_HEADS)


def row_profiles(studied: Attention, most: int) -> RowProfiles:
    ratios = relative(studied.layer, studied.mean.mean(axis=0))
    return RowProfiles(studied.layer, {row: ratios[row] for row in spread_evenly(studied.layer.rows, most)})


def spread_evenly(count: int, most: int) -> list[int]:
    return sorted(set(np.linspace(0, count - 1, most).round().astype(int).tolist()))


def uniform_size(view: LayerView) -> float:
    return view.studied.uniform.shift.value if view.studied.uniform else 0.0
