from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from reportgen.analyses.shapley.view import AttentionStrip, ExplanationView, View
from reportgen.figures import charts, maps
from reportgen.figures.overview import one_window
from reportgen.figures.style import SIGNED, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.results.scope import Scope

STRIP = 0.07  # of the panel's height


def drawings(view: View, report: Report) -> charts.Drawings:
    drawn = ((n, own) for n, own in enumerate(view.explanations, 1) if own.rows)
    return {f"story-{n}": partial(explanation, own, report.scope, report.labels) for n, own in drawn}


def explanation(view: ExplanationView, scope: Scope, labels: Labels) -> ReportFigure:
    figure, (window, parts) = new_panels(2.15, 2, width_ratios=[3, 2])
    one_window(window, view.measured.example, scope, labels, view.measured.reference)
    window.set(title="What was forecast", ylabel=labels.unit)
    handles = window.get_legend_handles_labels()[0]
    if view.attention:
        _attention_strip(window, view.attention, scope.gap, labels)
        handles.append(Patch(color="#fde725", label="Most attention"))
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))

    values = np.array([row.by_step for row in view.rows])
    names = [labels.name(row.driver, 20) if row.driver else f"{view.others} others" for row in view.rows]
    names = [labels.stretch(*row.lags) if row.lags else name for row, name in zip(view.rows, names, strict=True)]
    limit, steps = float(np.abs(values).max()) or 1.0, labels.steps()
    image = charts.heatmap(parts, values, steps, names, 4, labels.unit, cmap=SIGNED, vmin=-limit, vmax=limit)
    charts.mark_signs(parts, values, steps[0], np.arange(len(values)), limit)
    charts.colour_bar(figure, image, parts, labels.unit)
    parts.set(title="Each driver’s part", xlabel=steps[1])
    return figure


def _attention_strip(axes: Axes, attention: AttentionStrip, gap: int, labels: Labels) -> None:
    low, high = axes.get_ylim()
    order, step = np.argsort(-attention.lags), labels.steps()[0][0]
    x = step * (1 - gap - attention.lags[order])
    top = max(maps.MIN_RANGE, attention.peak)
    edges = np.linspace(*charts.edges(x), len(x) + 1)
    axes.pcolormesh(
        edges, [0, STRIP], attention.ratios[None, order], vmin=0, vmax=top, transform=axes.get_xaxis_transform()
    )
    axes.set_ylim(low - 1.3 * STRIP * (high - low), high)
    keep_values(axes, (x, labels.steps()[1]), {"Attention ÷ even share": attention.ratios[order]})
