from functools import partial

import numpy as np

from reportgen.analyses.agreement.view import View
from reportgen.figures import charts
from reportgen.figures.style import LINES, RULE, new_figure
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import METHODS, Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"11-methods": partial(radar, view, report.labels)} if view.spokes else {}


def radar(view: View, labels: Labels) -> ReportFigure:
    names, shares = view.spokes, view.shares
    figure = new_figure(2.0)
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    angles = np.linspace(0, 2 * np.pi, len(names) + 1)
    for (method, found), look, marker in zip(shares.items(), LINES, "os^", strict=False):
        label = METHODS[method].capitalize()
        axes.plot(angles, [*found, found[0]], marker=marker, label=label, **look)
    axes.set_xticks(angles[:-1], [labels.name(name) for name in names])
    for tick, angle in zip(axes.get_xticklabels(), angles, strict=False):
        tick.set_horizontalalignment("center" if abs(np.sin(angle)) < 0.1 else "left" if angle < np.pi else "right")
    columns = {METHODS[method].capitalize(): own for method, own in shares.items()}
    keep_values(axes, ([labels.name(name) for name in names], "Input"), columns, "Share of the method’s top score")
    axes.tick_params(axis="x", pad=-1)
    axes.set_yticks([0.5, 1], [])
    axes.set_ylim(0, 1.05)
    axes.grid(color=RULE)
    axes.spines["polar"].set_visible(False)
    charts.legend_below(figure, axes)
    return figure
