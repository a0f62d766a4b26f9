from functools import partial

import numpy as np

from reportgen.analyses.horizon.view import ByRow, View
from reportgen.figures import charts, features, maps
from reportgen.figures.style import FORECAST, NAIVE, new_figure, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    figures: charts.Drawings = {"08-effects": partial(effects_by_step, view, report)} if view.drivers else {}
    if view.by_row:
        flat = report.config.thresholds["flat_entropy"]
        figures["08-rows"] = partial(attention_by_row, view.by_row, flat, report.labels)
    return figures


def effects_by_step(view: View, report: Report) -> ReportFigure:
    """Each scale reaches at least to a tier's edge, so that little looks little."""
    labels, limits, spread = report.labels, report.config.thresholds, report.views["spread"].within
    drivers = [(labels.name(name, 20), by_step) for name, by_step in view.drivers.items()]
    lags = [(f"{labels.duration(b.newest, b.oldest)} back", b.effect.by_step) for b in view.lags if b.effect]
    tables = [("Swapping an input", drivers, limits["high_tier"] * spread)]
    if lags:
        tables.append(("Swapping part of the past", lags, limits["matters"] * spread))
    figure = new_figure(0.7 + features.ROW_HEIGHT * max(len(drivers), len(lags), 6))
    for axes, (title, rows, floor) in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        values, names = np.array([row for _, row in rows]), [name for name, _ in rows]
        top = max(values.max(), floor) or 1
        image = charts.heatmap(axes, values, labels.steps(), names, 4, labels.unit, vmin=0, vmax=top)
        charts.colour_bar(figure, image, axes, labels.unit)
        axes.set(title=title, xlabel=labels.steps()[1])
    return figure


def attention_by_row(view: ByRow, flat: float, labels: Labels) -> ReportFigure:
    figure, (left, right) = new_panels(1.8, 2, small=view.flat)
    maps.row_profiles(figure, left, labels, view.chosen_rows)
    left.set_title("Average attention of chosen rows")
    charts.lines(right, labels.rows(view.chosen_rows.layer), {"Evenness": view.entropy}, "1 is even", [FORECAST])
    maps.name_ticks(right.xaxis, labels.row_ticks(view.chosen_rows.layer), 8)
    right.axhline(flat, **NAIVE)
    right.set(title="Evenness of each row", ylim=(0, 1.08))
    return figure
