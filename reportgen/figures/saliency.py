"""Section 7."""

from functools import partial

from reportgen.figures import charts, features
from reportgen.figures.sheets import Plate
from reportgen.figures.style import FORECAST, new_figure
from reportgen.views.labels import Labels
from reportgen.views.saliency import ByLag, SaliencyView


def drawings(view: SaliencyView, labels: Labels) -> charts.Drawings:
    figures: charts.Drawings = {"07-features": partial(by_feature, view, labels)} if view.top else {}
    if view.by_lag:
        figures["07-past"] = partial(by_lag, view.by_lag, labels)
    return figures


def by_feature(view: SaliencyView, labels: Labels) -> Plate:
    figure, (axes,), names = features.feature_panels(
        view.rows, labels, [f"Saliency ({labels.unit} per standard deviation)"]
    )
    charts.bars(axes, names, view.bars, "no gradient")
    return figure


def by_lag(view: ByLag, labels: Labels) -> Plate:
    figure = new_figure(features.past_map_height(view.cells))
    cells, totals = figure.subplots(1, 2, width_ratios=[5, 3])
    features.past_map(figure, cells, view.cells, labels)
    charts.lines(totals, labels.lags(), {"All inputs": view.totals}, "All inputs", [FORECAST])
    charts.from_zero(totals, view.cells.floor)
    charts.few_ticks(totals.yaxis, 2)
    return figure
