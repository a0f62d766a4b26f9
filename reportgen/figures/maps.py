"""Charts of attention. Weights are drawn relative to uniform, with a minimum range, so that flat looks flat."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from reportgen.figures import charts, labels
from reportgen.figures.style import MUTED, new_figure
from reportgen.results import Results
from reportgen.results.common import Array
from reportgen.results.model import Layer

RELATIVE = "Weight ÷ even share"
MIN_RANGE = 2.0
MOST_HEADS = 16


def relative(layer: Layer, weights: Array) -> Array:
    """(..., rows, keys) weights over what uniform attention would give."""
    return weights * np.reshape(layer.visible_keys or layer.keys, (-1, 1))


def attention_map(axes: Axes, results: Results, layer: Layer, ratios: Array, peak: float, ticks: int = 4) -> AxesImage:
    """`peak` is the largest ratio among the maps that share a colour bar."""
    x, y = labels.keys(results, layer), labels.rows(results, layer)
    return charts.heatmap(axes, ratios, x, y, ticks, vmin=0, vmax=max(MIN_RANGE, peak))


def head_grid(results: Results, layer: Layer, maps: Array) -> Figure:
    maps = relative(layer, maps[:MOST_HEADS])
    columns = len(maps) if len(maps) <= 4 else 4 if len(maps) <= 8 else 6
    rows = -(-len(maps) // columns)
    figure = new_figure(0.45 + rows * (1.15 if rows == 1 else 0.95))
    grid = figure.add_gridspec(rows, columns)
    for head, weights in enumerate(maps):
        axes = figure.add_subplot(grid[head])
        image = attention_map(axes, results, layer, weights, maps.max(), {1: 8, 2: 8, 6: 2}.get(columns, 4))
        axes.set_title(f"Head {head + 1}")
        if head % columns:
            axes.set_yticks([])
        if head + columns < len(maps):
            axes.set_xticks([])
    charts.colour_bar(figure, image, list(figure.axes), RELATIVE)
    name_axes(figure, results, layer)
    return figure


def name_axes(figure: Figure, results: Results, layer: Layer) -> None:
    figure.supxlabel(f"{labels.keys(results, layer)[1]} (looked at)")
    figure.supylabel(labels.rows(results, layer)[1].split(" (")[0])


def profiles(axes: Axes, results: Results, layer: Layer, series: dict[str, Array]) -> None:
    charts.lines(axes, labels.keys(results, layer), series, RELATIVE)
    axes.axhline(1, color=MUTED, linewidth=0.6, zorder=0)
    charts.from_zero(axes, MIN_RANGE)


def row_profiles(figure: Figure, axes: Axes, results: Results, layer: Layer, mean: Array, most: int) -> None:
    """`mean` is (heads, rows, keys)."""
    positions, title = labels.rows(results, layer)
    ratios = relative(layer, mean.mean(axis=0))
    chosen = charts.spread_evenly(layer.rows, most)
    profiles(axes, results, layer, {str(positions[row]): ratios[row] for row in chosen})
    charts.legend_below(figure, axes, title.split(" (")[0] + ":")
