"""What drives the forecast."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reportgen.figures import charts
from reportgen.figures.sheets import Plate, Rows, note
from reportgen.figures.style import DATA, FORECAST, LINES, new_figure
from reportgen.results.behaviour import Crossing, Positions
from reportgen.results.common import Array
from reportgen.views.behaviour import BehaviourView, Curve
from reportgen.views.labels import Labels

DATA_HEIGHT = 0.2  # of a panel


def drawings(view: BehaviourView, labels: Labels) -> charts.Drawings:
    figures: charts.Drawings = {
        f"responses-{n}": partial(responses, row, labels) for n, row in enumerate(view.curve_rows, 1)
    }
    if view.crossing:
        figures["interaction"] = partial(interaction, view.crossing.measured, labels)
    return figures


def drivers(view: BehaviourView, labels: Labels) -> Plate:
    """The report has this as a table."""
    figure = new_figure(0.7 + 0.2 * max(len(view.drivers), 3))
    axes, names = figure.subplots(), [labels.name(row.driver.name) for row in view.drivers]
    axes.set(title="What drives the forecast", xlabel=f"Move of the forecast when the input is swapped ({labels.unit})")
    if names:
        charts.bars(axes, names, [row.effect.shift for row in view.drivers])
        axes.set_yticks(range(len(names)), names)
    return figure


def _along(axes: Axes, positions: Positions, labels: Labels, room: int) -> tuple[Array, Rows]:
    """Sets up the x axis, which has `room` characters."""
    count = len(positions.values)
    if positions.kind == "number":
        charts.few_ticks(axes.xaxis, room // 8)
        return positions.values, (positions.values, labels.positions_title(positions))
    every = -(-count // min(count, room // (7 if positions.kind == "hour" else 4)))
    names = [labels.position(positions, n, width=room // -(-count // every) - 1, short=True) for n in range(count)]
    axes.set_xticks(range(0, count, every), names[::every])
    axes.set_xlim(-0.6, count - 0.4)
    return np.arange(count), ([labels.position(positions, n) for n in range(count)], labels.name(positions.driver))


def responses(curves: list[Curve], labels: Labels) -> Plate:
    figure = new_figure(1.9)
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    for axes, curve in zip(panels, curves, strict=True):
        positions = curve.positions
        x, rows = _along(axes, positions, labels, 100 // len(curves))
        joined = "" if positions.kind == "category" else "-"
        axes.plot(
            x,
            curve.mean,
            marker="o",
            markersize=3 if joined else 5,
            label="Mean forecast",
            **FORECAST | {"linestyle": joined},
        )
        columns = {f"Mean forecast ({labels.unit})": curve.mean}
        for (step, forecast), look in zip(curve.at_steps.items(), LINES, strict=False):
            columns[name := f"{labels.duration(step)} ahead"] = forecast
            axes.plot(x, forecast, **look)
            axes.annotate(
                name,
                (x[-1], forecast[-1]),
                ha="right",
                va="top" if forecast[-1] < curve.mean[-1] else "bottom",
                color=look["color"],
            )
        if positions.shares is not None:
            _where_the_data_lies(axes, x, positions.shares, continuous=positions.kind == "number")
            columns["Data at or nearest to it (%)"] = 100 * positions.shares
        axes.set_title(labels.name(positions.driver, min(60, 84 // len(curves))))
        axes.set_xlabel(labels.text(labels.positions_title(positions, past=curve.past), 100 // len(curves)))
        charts.few_ticks(axes.yaxis)
        note(axes, rows, columns)
    drawn = np.concatenate([line for curve in curves for line in (curve.mean, *curve.at_steps.values())])
    low, high = drawn.min(), drawn.max()
    span = max(high - low, labels.least_span) or 1
    panels[0].set(
        ylabel=f"Forecast\n({labels.unit})", ylim=((low + high) / 2 - 1.0 * span, (low + high) / 2 + 0.7 * span)
    )
    handles = [*panels[0].lines[:1], *[Patch(color=DATA, label="Where the data lies")] * (positions.shares is not None)]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def _where_the_data_lies(axes: Axes, x: Array, shares: Array, *, continuous: bool) -> None:
    edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
    lefts, widths = (edges[:-1], np.diff(edges)) if continuous else (x - 0.35, np.full(len(x), 0.7))
    # The root keeps a tail visible beside a pile at one value.
    heights = np.sqrt(shares / widths) if continuous else shares
    axes.bar(
        lefts,
        DATA_HEIGHT * heights / heights.max(),
        widths,
        align="edge",
        color=DATA,
        transform=axes.get_xaxis_transform(),
    )


def interaction(crossing: Crossing, labels: Labels) -> Plate:
    figure = new_figure(1.9)
    axes, along, across = figure.subplots(), crossing.along, crossing.across
    x, rows = _along(axes, along, labels, 90)
    names = [labels.position(across, n, width=24) for n in range(len(across.values))]
    for name, line, look in zip(names, crossing.forecast, LINES, strict=False):
        axes.plot(x, line, marker="o", label=name, **look)
    title = labels.positions_title(along)
    axes.set(
        xlabel=labels.name(along.driver, 40) + f" ({title})" * (title not in ("", "Value")),
        ylabel=f"Forecast\n({labels.unit})",
    )
    charts.few_ticks(axes.yaxis)
    charts.legend_below(figure, axes, f"{labels.name(across.driver, 24)}:")
    note(
        axes,
        rows,
        {f"{n + 1}. {name}": line for n, (name, line) in enumerate(zip(names, crossing.forecast, strict=True))},
        f"Mean forecast ({labels.unit}), by {labels.name(across.driver)}",
    )
    return figure
