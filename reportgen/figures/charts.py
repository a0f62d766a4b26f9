"""The chart types that sections share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reportgen.analyses.attention.pooling import bands
from reportgen.figures.style import BLUE, INK, LINES, MUTED
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.records import Array
from reportgen.report.labels import Scale
from reportgen.stats.estimate import Estimate

Drawings = dict[str, Callable[[], ReportFigure]]  # by file name; nothing is drawn until asked

MARKED_POINTS = 12


def few_ticks(axis: Axis, most: int = 4, *, whole: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most, integer=whole, min_n_ticks=1 if whole else 2, steps=[1, 2, 5, 10]))


def edges(values: Array) -> tuple[float, float]:
    half = (values[1] - values[0]) / 2 if len(values) > 1 else 0.5
    return values[0] - half, values[-1] + half


def position_ticks(axis: Axis, values: Array, most: int) -> None:
    """Ticks only at positions that exist."""
    ordered = np.sort(values)
    every = next(n for n in (1, 2, 3, 4, 6, 12, 24, 48, 96, 168, 336, 1000, 2000, 10**9) if len(values) <= n * most)
    axis.set_ticks(ordered[every - 1 :: every] if len(values) >= every else ordered[-1:])


def heatmap(
    axes: Axes, values: Array, x: Scale, y: Scale | Sequence[str], ticks: int, what: str, **colours: Any
) -> AxesImage:
    """Row 0 is at the top. `y` is a scale, or one label a row. `what` names the values."""
    rows = y[0] if isinstance(y, tuple) else np.arange(len(values))
    top, bottom = edges(rows)
    image = axes.imshow(values, aspect="auto", origin="upper", extent=(*edges(x[0]), bottom, top), **colours)
    position_ticks(axes.xaxis, x[0], ticks)
    if isinstance(y, tuple):
        position_ticks(axes.yaxis, rows, 4)
    else:
        axes.set_yticks(rows, y)
    axes.spines[:].set_visible(False)
    # The longer axis runs down the page.
    names = [f"{y[1]} {row:g}".strip() for row in rows[bands(len(rows), len(values))]] if isinstance(y, tuple) else y
    keep_values(axes, x, dict(zip(names, values, strict=True)), what)
    return image


def colour_bar(figure: ReportFigure, image: AxesImage, axes: Any, title: str) -> None:
    height = figure.get_figheight()
    bar = figure.colorbar(
        image, ax=axes, label=title, pad=0.015, fraction=0.03, aspect=8 * height, ticks=MaxNLocator(4)
    )
    bar.outline.set_visible(False)


def lines(
    axes: Axes, x: Scale, series: dict[str, Array], y_title: str = "", looks: Sequence[dict[str, Any]] = LINES
) -> None:
    keep_values(axes, x, series, y_title.replace("\n", " "))
    for (label, values), look in zip(series.items(), looks, strict=False):
        axes.plot(x[0], values, label=label, marker="o" if len(values) <= MARKED_POINTS else None, **look)
    axes.set(xlabel=x[1], ylabel=y_title, xlim=edges(x[0]))
    position_ticks(axes.xaxis, x[0], 6)
    few_ticks(axes.yaxis)


def time_axis(axes: Axes, moments: Array, ticks: int, *, dated: bool) -> Array:
    """What to plot along it."""
    if not dated:
        axes.set_xlabel("Time")
        few_ticks(axes.xaxis, ticks)
        return moments
    locator = dates.AutoDateLocator(minticks=2, maxticks=ticks, tz="UTC")  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz="UTC"))  # type: ignore[no-untyped-call]
    return moments.astype("M8[s]")


def from_zero(axes: Axes, at_least: float = 0) -> None:
    """A minimum range keeps a negligible wiggle looking negligible."""
    axes.set_ylim(min(axes.dataLim.y0 * 1.08, 0), max(axes.dataLim.y1 * 1.08, at_least) or 1)


def legend_below(figure: ReportFigure, axes: Axes, title: str = "") -> None:
    handles, names = axes.get_legend_handles_labels()
    if title:  # as the first entry, to keep the legend on one line
        handles, names = [Line2D([], [], visible=False), *handles], [title, *names]
    figure.legend(handles, names, loc="outside lower center", ncols=len(names))


def bars(
    axes: Axes, names: Sequence[str], estimates: Sequence[Estimate | None], missing: str = "", colour: Any = BLUE
) -> None:
    """One horizontal bar a row, first at the top, with its interval. `missing` is written where there is none."""
    values = [estimate.value if estimate else 0 for estimate in estimates]
    axes.barh(range(len(values)), values, 0.68, color=colour, edgecolor=MUTED, linewidth=0.4)
    spans = [(row, *e.bounds()) for row, e in enumerate(estimates) if e and e.low is not None]
    table = np.array([(e.value, e.low, e.high) if e else (None,) * 3 for e in estimates], "f8").T
    keep_values(
        axes,
        (names, ""),
        dict(zip(("Value", "From", "To") if spans else ("Value",), table, strict=False)),
        axes.get_xlabel(),
    )
    if spans:
        axes.hlines(*np.transpose(spans), color=INK, linewidth=1)
    for row, estimate in enumerate(estimates):
        if estimate is None:
            axes.annotate(missing, (0, row), (3, 0), textcoords="offset points", va="center", color=MUTED)
    axes.set_ylim(len(values) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    few_ticks(axes.xaxis)


def mark_signs(axes: Axes, values: Array, x: Array, y: Array, limit: float) -> None:
    """Hatch the clearly negative cells of a diverging map, whose two colours are the same grey in print."""
    if (hidden := values > -limit / 4).all():
        return
    borders = [
        np.linspace(*edges(centres), count + 1) for centres, count in zip((x, y), values.shape[::-1], strict=True)
    ]
    axes.pcolor(*borders, np.ma.array(values, mask=hidden), hatch="////", facecolor="none", edgecolor=INK, linewidth=0)
