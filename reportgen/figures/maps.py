"""Charts of attention. Weights are drawn relative to uniform, with a minimum range, so that flat looks flat."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.image import AxesImage

from reportgen.analyses.attention.grids import HeadGrid, RowProfiles
from reportgen.figures import charts
from reportgen.figures.style import NAIVE, new_figure
from reportgen.figures.values import ReportFigure
from reportgen.models.description import Layer
from reportgen.records import Array
from reportgen.report.labels import Labels

RELATIVE = "× even share"
MIN_RANGE = 2.0


def attention_map(axes: Axes, labels: Labels, layer: Layer, ratios: Array, peak: float, ticks: int = 4) -> AxesImage:
    """`peak` is the largest ratio among the maps that share a colour bar."""
    x, y = labels.keys(layer), labels.rows(layer)
    image = charts.heatmap(axes, ratios, x, y, ticks, RELATIVE, vmin=0, vmax=max(MIN_RANGE, peak))
    name_ticks(axes.xaxis, labels.key_ticks(layer), 2 * ticks)
    name_ticks(axes.yaxis, labels.row_ticks(layer), 10 if layer.key_axis == "inputs" else 6)
    return image


def name_ticks(axis: Axis, names: list[str] | None, most: int) -> None:
    """Of positions that count from 1. The last always has its name, since it is often a token or the newest."""
    if names:
        places = np.arange(len(names))[:: -ceil(len(names) / most)][::-1]
        upright = axis.axis_name == "x" and len(places) * max(map(len, names)) > 3 * most  # type: ignore[attr-defined]
        axis.set_ticks(places + 1, [names[n] for n in places], rotation=90 * upright)


def head_grid(view: HeadGrid, labels: Labels) -> ReportFigure:
    layer, maps = view.layer, view.ratios
    columns = min(len(maps), 4 if len(maps) <= 8 else 8)
    rows = ceil(len(maps) / columns)
    for_names = 0.5 if labels.key_ticks(layer) else 0
    figure = new_figure((1.6 if rows == 1 else 2.05) + for_names, small=view.flat and rows == 1 and not for_names)
    grid = figure.add_gridspec(rows, columns)
    for head, weights in enumerate(maps):
        axes = figure.add_subplot(grid[head])
        image = attention_map(axes, labels, layer, weights, view.highest, {1: 8, 2: 8, 8: 2}.get(columns, 4))
        axes.set_title(f"Head {view.heads[head]}")
        if head % columns:
            axes.set_yticks([])
        if head + columns < len(maps):
            axes.set_xticks([])
    charts.colour_bar(figure, image, list(figure.axes), RELATIVE)
    name_axes(figure, labels, layer)
    return figure


def name_axes(figure: ReportFigure, labels: Labels, layer: Layer) -> None:
    figure.supxlabel(f"{labels.keys(layer)[1]} (looked at)")
    figure.supylabel(labels.rows(layer)[1].split(" (")[0])


def profiles(axes: Axes, labels: Labels, layer: Layer, series: dict[str, Array]) -> None:
    charts.lines(axes, labels.keys(layer), series, RELATIVE)
    name_ticks(axes.xaxis, labels.key_ticks(layer), 12)
    axes.axhline(1, zorder=0, **NAIVE)
    charts.from_zero(axes, MIN_RANGE)


def row_profiles(figure: ReportFigure, axes: Axes, labels: Labels, view: RowProfiles) -> None:
    positions, title = labels.rows(view.layer)
    names = labels.row_ticks(view.layer) or positions
    profiles(axes, labels, view.layer, {str(names[row]): ratios for row, ratios in view.ratios.items()})
    charts.legend_below(figure, axes, title.split(" (")[0] + ":")
