from functools import partial

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.accuracy.view import View
from reportgen.figures import charts
from reportgen.figures.style import BLUE, FORECAST, NAIVE, PALE, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.stats.estimate import Estimate


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"01-accuracy": partial(accuracy, view.measured, report.labels)}


def accuracy(measured: Accuracy, labels: Labels) -> ReportFigure:
    """No intervals are drawn: each method's own can overlap where the paired difference is clear."""
    panels = 1 + (len(measured.by_step) > 1)
    figure, (overall, *others) = new_panels(max(1.8, 0.8 + 0.135 * (len(measured.baselines) + 1)), panels)
    names = ["This model", *(labels.baseline_title(baseline.name) for baseline in measured.baselines)]
    errors = [Estimate(mae.value) for mae in (measured.mae, *(baseline.mae for baseline in measured.baselines))]
    overall.set(xlabel=f"Error ({labels.unit})", title="Overall")
    charts.bars(overall, names, errors, colour=[BLUE, *[PALE] * len(measured.baselines)])
    overall.set_yticks(range(len(names)), names)
    if not others:
        return figure
    by_step = others[0]
    curves = [measured.by_step, *(baseline.by_step for baseline in measured.baselines[:2])]
    looks = [FORECAST, NAIVE, {"color": PALE, "linestyle": "-."}]
    charts.lines(by_step, labels.steps(), dict(zip(names, curves, strict=False)), f"Error ({labels.unit})", looks)
    by_step.set_title("By forecast step")
    charts.from_zero(by_step)
    charts.legend_below(figure, by_step)
    return figure
