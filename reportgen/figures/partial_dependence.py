from functools import partial
from math import ceil
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reportgen.analyses.partial_dependence import Grid, TwoWay
from reportgen.analyses.partial_dependence.view import CurveView, View
from reportgen.figures import charts
from reportgen.figures.style import DATA, FORECAST, LINES, new_figure, new_panels
from reportgen.figures.values import ReportFigure, Rows, keep_values
from reportgen.records import Array
from reportgen.report.labels import Labels
from reportgen.report.report import Report

DATA_HEIGHT = 0.2  # of a panel


def drawings(view: View, report: Report) -> charts.Drawings:
    least_span = report.config.thresholds["high_tier"] * report.views["spread"].within  # so that little looks little
    figures = charts.Drawings()
    for n, row in enumerate(view.curve_rows, 1):
        figures[f"responses-{n}"] = partial(one_way, row, least_span, report.labels)
    if view.two_way:
        figures["interaction"] = partial(two_way, view.two_way.measured, report.labels)
    return figures


def _along(axes: Axes, grid: Grid, labels: Labels, room: int) -> tuple[Array, Rows]:
    """Sets up the x axis, which has `room` characters."""
    count = len(grid.values)
    if grid.kind == "number":
        charts.few_ticks(axes.xaxis, room // 8)
        return grid.values, (grid.values, labels.grid_title(grid))
    every = ceil(count / (room // (7 if grid.kind == "hour" else 4)))
    names = [labels.point(grid, n, width=room // ceil(count / every) - 1, short=True) for n in range(count)]
    axes.set_xticks(range(0, count, every), names[::every])
    axes.set_xlim(-0.6, count - 0.4)
    return np.arange(count), ([labels.point(grid, n) for n in range(count)], labels.name(grid.driver))


def one_way(curves: list[CurveView], least_span: float, labels: Labels) -> ReportFigure:
    figure, panels = new_panels(1.9, len(curves), sharey=True)
    for axes, curve in zip(panels, curves, strict=True):
        grid = curve.grid
        x, rows = _along(axes, grid, labels, 100 // len(curves))
        dots: dict[str, Any] = {"linestyle": "", "markersize": 5} if grid.kind == "category" else {}
        axes.plot(x, curve.mean, marker="o", label="Mean forecast", **FORECAST, **dots)
        columns = {f"Mean forecast ({labels.unit})": curve.mean}
        for (step, forecast), look in zip(curve.at_steps.items(), LINES, strict=False):
            columns[name := f"{labels.duration(step)} ahead"] = forecast
            axes.plot(x, forecast, **look)
            side = "top" if forecast[-1] < curve.mean[-1] else "bottom"
            axes.annotate(name, (x[-1], forecast[-1]), ha="right", va=side, color=look["color"])
        if grid.shares is not None:
            _where_the_data_lies(axes, x, grid.shares, continuous=grid.kind == "number")
            columns["Data at or nearest to it (%)"] = 100 * grid.shares
        axes.set_title(labels.name(grid.driver, min(60, 84 // len(curves))))
        axes.set_xlabel(labels.text(labels.grid_title(grid, past=curve.past), 100 // len(curves)))
        charts.few_ticks(axes.yaxis)
        keep_values(axes, rows, columns)
    drawn = np.concatenate([line for curve in curves for line in (curve.mean, *curve.at_steps.values())])
    low, high = drawn.min(), drawn.max()
    span = max(high - low, least_span) or 1
    panels[0].set(
        ylabel=f"Forecast\n({labels.unit})", ylim=((low + high) / 2 - 1.0 * span, (low + high) / 2 + 0.7 * span)
    )
    handles: list[Artist] = [*panels[0].lines[:1]]
    if grid.shares is not None:
        handles.append(Patch(color=DATA, label="Where the data lies"))
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def _where_the_data_lies(axes: Axes, x: Array, shares: Array, *, continuous: bool) -> None:
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    lefts, widths = (edges[:-1], np.diff(edges)) if continuous else (x - 0.35, np.full(len(x), 0.7))
    # The root keeps a tail visible beside a pile at one value.
    heights = np.sqrt(shares / widths) if continuous else shares
    heights = DATA_HEIGHT * heights / heights.max()
    axes.bar(lefts, heights, widths, align="edge", color=DATA, transform=axes.get_xaxis_transform())


def two_way(crossed: TwoWay, labels: Labels) -> ReportFigure:
    figure = new_figure(1.9)
    axes, along, across = figure.subplots(), crossed.along, crossed.across
    x, rows = _along(axes, along, labels, 90)
    names = [labels.point(across, n, width=24) for n in range(len(across.values))]
    for name, line, look in zip(names, crossed.forecast, LINES, strict=False):
        axes.plot(x, line, marker="o", label=name, **look)
    name, title = labels.name(along.driver, 40), labels.grid_title(along)
    axes.set(xlabel=name if title in ("", "Value") else f"{name} ({title})", ylabel=f"Forecast\n({labels.unit})")
    charts.few_ticks(axes.yaxis)
    charts.legend_below(figure, axes, f"{labels.name(across.driver, 24)}:")
    columns = {f"{n}. {name}": line for n, (name, line) in enumerate(zip(names, crossed.forecast, strict=True), 1)}
    keep_values(axes, rows, columns, f"Mean forecast ({labels.unit}), by {labels.name(across.driver)}")
    return figure
