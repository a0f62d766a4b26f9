from functools import partial

from reportgen.analyses.saliency.view import ByLag, View
from reportgen.figures import charts, features
from reportgen.figures.style import FORECAST, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    figures: charts.Drawings = {"07-features": partial(by_feature, view, report.labels)} if view.top else {}
    if view.by_lag:
        figures["07-past"] = partial(by_lag, view.by_lag, report.labels)
    return figures


def by_feature(view: View, labels: Labels) -> ReportFigure:
    figure, (axes,), names = features.feature_panels(
        view.rows, labels, [f"Saliency ({labels.unit} per standard deviation)"]
    )
    charts.bars(axes, names, view.bars, "no gradient")
    return figure


def by_lag(view: ByLag, labels: Labels) -> ReportFigure:
    figure, (cells, totals) = new_panels(features.past_map_height(view.cells), 2, width_ratios=[5, 3])
    features.past_map(figure, cells, view.cells, labels)
    charts.lines(totals, labels.lags(), {"All inputs": view.totals}, "All inputs", [FORECAST])
    charts.from_zero(totals, view.cells.floor)
    charts.few_ticks(totals.yaxis, 2)
    return figure
