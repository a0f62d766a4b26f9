from functools import partial

from reportgen.analyses.calibration.view import View
from reportgen.figures import charts
from reportgen.figures.style import FORECAST, LINES, NAIVE, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"01-ranges": partial(coverage_and_width, view, report.labels)} if view.intervals else {}


def coverage_and_width(view: View, labels: Labels) -> ReportFigure:
    intervals, widths = view.intervals, view.width_by_step
    figure, (coverage, *others) = new_panels(1.75, 1 if widths is None else 2)
    names = [f"Below {b.high:g}" if b.low is None else f"Quantiles {b.low:g} to {b.high:g}" for b in intervals]
    held = {name: 100 * interval.by_step for name, interval in zip(names, intervals, strict=True)}
    charts.lines(coverage, labels.steps(), held, "% of actuals", [FORECAST, *LINES])
    for n, interval in enumerate(intervals):
        coverage.axhline(100 * interval.nominal, label="" if n else "Promised", **NAIVE)
    coverage.set(title="Actual values inside the range", ylim=(0, 103))
    if widths is not None:
        charts.lines(others[0], labels.steps(), {names[0]: widths}, labels.unit, [FORECAST])
        others[0].set_title("Width of the range")
        charts.from_zero(others[0])
    charts.legend_below(figure, coverage)
    return figure
