from functools import partial

import numpy as np

from reportgen.analyses.importance.view import View
from reportgen.analyses.selection.view import View as SelectionView
from reportgen.figures import charts, features
from reportgen.figures.style import NAIVE, new_figure
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.stats.estimate import Estimate


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"03-selection": partial(beside_weights, view, report.views["selection"], report.labels)}


def beside_weights(view: View, selection: SelectionView | None, labels: Labels) -> ReportFigure:
    titles = ["Weight (share of its stream)", f"Move when swapped ({labels.unit})"]
    figure, panels, names = features.feature_panels(view.rows, labels, titles if selection else titles[1:])
    if selection:
        ranges = [Estimate(w.mean, w.percentiles[0], w.percentiles[2]) if w else None for w in selection.weights]
        charts.bars(panels[0], names, ranges, "no weight")
        rows, even = np.arange(len(ranges)), [w.even if w else np.nan for w in selection.weights]
        panels[0].vlines(even, rows - 0.5, rows + 0.5, **NAIVE)
    charts.bars(panels[-1], names, view.changes, "untestable")
    panels[-1].set_xlim(left=0)
    return figure


def drivers(view: View, labels: Labels) -> ReportFigure:
    """The report has this as a table."""
    figure = new_figure(0.7 + 0.2 * max(len(view.drivers), 3))
    axes, names = figure.subplots(), [labels.name(row.driver.name) for row in view.drivers]
    axes.set(title="What drives the forecast", xlabel=f"Move of the forecast when the input is swapped ({labels.unit})")
    if names:
        charts.bars(axes, names, [row.effect.change for row in view.drivers])
        axes.set_yticks(range(len(names)), names)
    return figure
