"""Maps, ready to draw. Weights are given relative to uniform, so that flat looks flat."""

import numpy as np

from reportgen.analyses.attention import LayerAttention
from reportgen.analyses.attention.pooling import bands, pool_rows
from reportgen.models.description import Layer
from reportgen.records import Array
from reportgen.results import Results

MOST_HEADS = 16


def is_flat(results: Results, layer: Layer) -> bool:
    return results.finding("attention-has-pattern", layer.name).status != "pass"


def relative(layer: Layer, weights: Array) -> Array:
    """(..., rows, keys) weights over what uniform attention would give."""
    visible = np.reshape(layer.visible_keys or layer.keys, (-1, 1)).astype("f8")
    return weights * pool_rows(visible, weights.shape[-2])


def mean_map(studied: LayerAttention) -> Array:
    """(rows, keys) ratios, over windows and heads."""
    return relative(studied.layer, studied.mean.mean(axis=0, dtype="f8"))


class HeadGrid:
    """Of many heads, those with the least entropy are drawn. If single windows are private, their mean maps are."""

    def __init__(self, results: Results, studied: LayerAttention, *, one_window: bool) -> None:
        layer, example = studied.layer, studied.example if one_window else None
        maps = studied.mean if example is None else example
        heads = np.sort(np.argsort(studied.head_entropy, kind="stable")[:MOST_HEADS])
        self.ratios = relative(layer, maps[heads])  # (heads, rows, keys)
        self.layer = layer
        self.heads = (heads + 1).tolist()  # from 1
        self.lowest = float(self.ratios.min())
        self.highest = float(self.ratios.max())
        self.of_one_window = example is not None
        self.cut_short = layer.heads > MOST_HEADS
        self.flat = is_flat(results, layer)
        self.pooled = maps.shape[1] < layer.rows  # neighbouring rows are averaged


class RowProfiles:
    def __init__(self, studied: LayerAttention, most: int) -> None:
        ratios = mean_map(studied)
        firsts = bands(studied.layer.rows, len(ratios)).tolist()
        chosen = np.unique(np.linspace(0, len(ratios) - 1, most).round().astype(int))
        self.layer = studied.layer
        self.ratios = {firsts[n]: ratios[n] for n in chosen}  # by row
