from functools import partial

import numpy as np

from reportgen.analyses.league.view import View
from reportgen.figures import charts
from reportgen.figures.style import BLUE, FORECAST, LINES, PALE, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"league": partial(league, view, report.labels)}


def league(view: View, labels: Labels) -> ReportFigure:
    by_step = view.steps > 1
    figure, (behind, *others) = new_panels(max(1.9, 0.8 + 0.15 * len(view.listed)), 1 + by_step)
    names, measure = [labels.text(entry.model, 24) for entry in view.listed], view.measured.ranked_by.upper()
    behind.set(xlabel=f"{measure} above the best’s (%)", title="Behind the best")
    shares = [entry.behind.times(100) for entry in view.listed]
    charts.bars(behind, names, shares, colour=[BLUE if entry.model in view.tied else PALE for entry in view.listed])
    behind.set_yticks(np.arange(len(names)), names)
    if by_step:
        curves = {name: entry.by_step for name, entry in zip(names, view.drawn, strict=False)}
        charts.lines(others[0], labels.steps(), curves, f"{measure} ({labels.unit})", [FORECAST, *LINES])
        others[0].set_title("By forecast step")
        charts.from_zero(others[0])
        charts.legend_below(figure, others[0])
    return figure
