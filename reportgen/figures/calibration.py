from functools import partial

from reportgen.analyses.calibration.view import View
from reportgen.figures import charts
from reportgen.figures.style import FORECAST, INK, LINES, NAIVE, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"01-ranges": partial(coverage_and_width, view, report.labels)} if view.intervals else {}


def coverage_and_width(view: View, labels: Labels) -> ReportFigure:
    intervals, widths = view.intervals, view.width_by_step
    figure, (coverage, *others) = new_panels(1.85, 1 + bool(view.over_time) + (widths is not None))
    names = {b: f"Below {b.high:g}" if b.low is None else f"{100 * b.nominal:.3g}% range" for b in view.every}
    held = {names[interval]: 100 * interval.by_step for interval in intervals}
    charts.lines(coverage, labels.steps(), held, "% of actuals", [FORECAST, *LINES])
    for n, interval in enumerate(intervals):
        coverage.axhline(100 * interval.nominal, label="" if n else "Promised", **NAIVE)
    coverage.set(title="Inside the range, by step", ylim=(0, 103))
    if by_date := view.over_time:
        looks = dict(zip((interval.nominal for interval in intervals), [FORECAST, *LINES], strict=False))
        x = charts.time_axis(others[0], by_date.positions, 4, dated=by_date.dated)
        others[0].plot(x, 100 * by_date.coverage, **looks.get(by_date.nominal, FORECAST))
        others[0].axhline(100 * by_date.nominal, **NAIVE)
        others[0].set(title=f"The {100 * by_date.nominal:.3g}% range, by date", ylim=(0, 103))
        keep_values(others[0], (x, "Time"), {"% of actuals": 100 * by_date.coverage})
    if widths is not None:
        charts.lines(others[-1], labels.steps(), {"Width": widths}, labels.unit, [{"color": INK}])
        others[-1].set_title("Width of the widest")
        charts.from_zero(others[-1])
    charts.legend_below(figure, coverage)
    return figure
