from functools import partial

import numpy as np

from reportgen.analyses.attention.view import CrossMaps, StackView, View
from reportgen.figures import charts, maps
from reportgen.figures.style import ACTUAL, FORECAST, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    figures = charts.Drawings()
    for n, (_, shown) in enumerate(view.cross_maps, 1):
        if shown:
            figures[f"04-window-{n}"] = partial(maps.head_grid, shown.window, report.labels)
            figures[f"04-mean-{n}"] = partial(grand_mean, shown, report.labels)
    if view.stack:
        figures["05-stack"] = partial(stack, view.stack, report.labels)
    for drawn in view.drawn:
        figures[f"05-layer-{drawn.number}"] = partial(maps.head_grid, drawn.grid, report.labels)
    return figures


def stack(view: StackView, labels: Labels) -> ReportFigure:
    figure, (axes,) = new_panels(2.0, 1)
    lags, title = labels.lags()
    curves = {"Where attention looks": view.attention, "What moves the forecast": view.effect}
    keep_values(axes, (lags, title), curves, "× even share")
    step, thick = lags[-1], dict(FORECAST, linewidth=1.5)
    for (name, values), look in zip(curves.items(), (thick, ACTUAL), strict=True):
        axes.stairs(values, np.append(lags + step / 2, step / 2), baseline=None, label=name, **look)
    axes.set(xlabel=title, ylabel=maps.RELATIVE, xlim=(lags[0] + step, 0))
    charts.from_zero(axes, maps.MIN_RANGE)
    charts.legend_below(figure, axes)
    return figure


def grand_mean(view: CrossMaps, labels: Labels) -> ReportFigure:
    figure, (left, right) = new_panels(1.95, 2, small=view.window.flat)
    layer, mean = view.window.layer, view.mean
    charts.colour_bar(figure, maps.attention_map(left, labels, layer, mean, mean.max(), 6), left, maps.RELATIVE)
    left.set(title="All windows and heads", xlabel=labels.keys(layer)[1], ylabel=labels.rows(layer)[1])
    maps.row_profiles(figure, right, labels, view.chosen_rows)
    right.set_title("Chosen rows of that map")
    return figure
