"""Section 7."""

from functools import partial

from matplotlib.figure import Figure

from reportgen.figures import charts, features
from reportgen.figures.style import new_figure
from reportgen.views.labels import Labels
from reportgen.views.saliency import ByLag, SaliencyView


def drawings(view: SaliencyView, labels: Labels) -> charts.Drawings:
    figures: charts.Drawings = {"07-features": partial(by_feature, view, labels)} if view.top else {}
    if view.by_lag:
        figures["07-past"] = partial(by_lag, view.by_lag, labels)
    return figures


def by_feature(view: SaliencyView, labels: Labels) -> Figure:
    figure, (axes,) = features.feature_panels(view.rows, labels, [f"Saliency ({labels.unit} per standard deviation)"])
    charts.bars(axes, view.bars, "no gradient", features.colours(view.rows))
    return figure


def by_lag(view: ByLag, labels: Labels) -> Figure:
    height = features.past_map_height(view.cells)
    figure = new_figure(height + 1.3)
    cells, totals = figure.subplots(2, 1, height_ratios=[height, 0.75])
    features.past_map(cells, view.cells, labels)
    cells.set_xticks([])
    charts.lines(totals, labels.lags(), {"": view.totals}, f"All features\n({labels.unit})")
    charts.from_zero(totals, view.cells.floor)
    charts.few_ticks(totals.yaxis, 2)
    return figure
