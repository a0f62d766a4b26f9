"""Section 8."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, features, maps
from reportgen.figures.style import VERMILION, new_figure
from reportgen.views.horizon import ByRow, HorizonView
from reportgen.views.labels import Labels


def drawings(view: HorizonView, labels: Labels) -> charts.Drawings:
    figures: charts.Drawings = {"08-effects": partial(effects_by_step, view, labels)} if view.drivers else {}
    if view.by_row:
        figures["08-rows"] = partial(attention_by_row, view.by_row, labels)
    return figures


def effects_by_step(view: HorizonView, labels: Labels) -> Figure:
    drivers = [(labels.name(name), by_step) for name, by_step in view.drivers.items()]
    lags = [(f"{labels.duration(b.newest, b.oldest)} back", b.effect.by_step) for b in view.lags if b.effect]
    tables = [("Swapping one input", drivers, view.driver_floor)]
    if lags:
        tables.append(("Swapping one stretch of the past", lags, view.lag_floor))
    heights = [max(len(rows), 5) for _, rows, _ in tables]
    figure = new_figure(0.4 + 0.3 * len(tables) + features.ROW_HEIGHT * sum(heights))
    panels = figure.subplots(len(tables), 1, height_ratios=heights, squeeze=False)[:, 0]
    for axes, (title, rows, floor) in zip(panels, tables, strict=True):
        values, names = np.array([row for _, row in rows]), [name for name, _ in rows]
        image = charts.heatmap(axes, values, labels.steps(), names, vmin=0, vmax=max(values.max(), floor) or 1)
        charts.colour_bar(figure, image, axes, labels.unit)
        axes.set_title(title)
    panels[-1].set_xlabel(labels.steps()[1])
    return figure


def attention_by_row(view: ByRow, labels: Labels) -> Figure:
    figure = new_figure(1.9)
    left, right = figure.subplots(1, 2)
    maps.row_profiles(figure, left, labels, view.chosen_rows)
    left.set_title("Average attention of chosen rows")
    charts.lines(right, labels.rows(view.chosen_rows.layer), {"": view.evenness}, "1 is perfectly even")
    right.axhline(view.flat_from, color=VERMILION, linestyle=":", linewidth=1.2)
    right.set(title="Evenness of each row", ylim=(0, 1.08))
    return figure
