"""Section 8."""

from functools import partial

import numpy as np

from reportgen.figures import charts, features, maps
from reportgen.figures.sheets import Plate
from reportgen.figures.style import FORECAST, NAIVE, new_figure
from reportgen.views.horizon import ByRow, HorizonView
from reportgen.views.labels import Labels


def drawings(view: HorizonView, labels: Labels) -> charts.Drawings:
    figures: charts.Drawings = {"08-effects": partial(effects_by_step, view, labels)} if view.drivers else {}
    if view.by_row:
        figures["08-rows"] = partial(attention_by_row, view.by_row, labels)
    return figures


def effects_by_step(view: HorizonView, labels: Labels) -> Plate:
    drivers = [(labels.name(name, 20), by_step) for name, by_step in view.drivers.items()]
    lags = [(f"{labels.duration(b.newest, b.oldest)} back", b.effect.by_step) for b in view.lags if b.effect]
    tables = [("Swapping an input", drivers, view.driver_floor)]
    if lags:
        tables.append(("Swapping part of the past", lags, view.lag_floor))
    figure = new_figure(0.7 + features.ROW_HEIGHT * max(len(drivers), len(lags), 6))
    for axes, (title, rows, floor) in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        values, names = np.array([row for _, row in rows]), [name for name, _ in rows]
        top = max(values.max(), floor) or 1
        image = charts.heatmap(axes, values, labels.steps(), names, 4, labels.unit, vmin=0, vmax=top)
        charts.colour_bar(figure, image, axes, labels.unit)
        axes.set(title=title, xlabel=labels.steps()[1])
    return figure


def attention_by_row(view: ByRow, labels: Labels) -> Plate:
    figure = new_figure(1.8, small=view.flat)
    left, right = figure.subplots(1, 2)
    maps.row_profiles(figure, left, labels, view.chosen_rows)
    left.set_title("Average attention of chosen rows")
    charts.lines(right, labels.rows(view.chosen_rows.layer), {"Evenness": view.evenness}, "1 is even", [FORECAST])
    right.axhline(view.flat_from, **NAIVE)
    right.set(title="Evenness of each row", ylim=(0, 1.08))
    return figure
