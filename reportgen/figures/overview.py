from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes

from reportgen.analyses.overview import Example
from reportgen.analyses.overview.view import PastInput, TrainingView, View
from reportgen.figures import charts
from reportgen.figures.style import ACTUAL, FORECAST, INK, LINES, NAIVE, SKY, new_figure, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.records import Array
from reportgen.report.labels import Labels
from reportgen.report.report import Report
from reportgen.results.scope import Scope


def drawings(view: View, report: Report) -> charts.Drawings:
    figures = charts.Drawings()
    if view.examples:
        figures["01-examples"] = partial(examples, view.examples, report.scope, report.labels)
    if view.inputs:
        figures["01-inputs"] = partial(inputs, view.inputs, report.labels)
    if view.training:
        figures["01-training"] = partial(training, view.training, report.labels)
    return figures


def one_window(axes: Axes, example: Example, scope: Scope, labels: Labels, reference: Array | None = None) -> None:
    ahead, title = labels.steps()
    marker = "o" if len(ahead) <= charts.MARKED_POINTS else None
    columns = {"Forecast": example.forecast}
    if example.past is not None:
        before = ahead[0] * (np.arange(1 - len(example.past), 1) - scope.gap)
        axes.plot(before, example.past, color=INK, linewidth=0.7, label="Past")
        keep_values(axes, (before, title), {"Past": example.past}, labels.unit)
    if example.interval is not None:
        band = f"Quantiles {min(scope.quantiles):g} to {max(scope.quantiles):g}"
        axes.fill_between(
            ahead, *example.interval, color=SKY, alpha=0.35, linewidth=3 if len(ahead) == 1 else 0, label=band
        )
        columns |= {"Lowest quantile": example.interval[0], "Highest quantile": example.interval[1]}
    axes.plot(ahead, example.forecast, label="Forecast", marker=marker, **FORECAST)
    if example.actual is not None:
        axes.plot(ahead, example.actual, marker=marker and "x", label="Actual", **ACTUAL)
        columns["Actual"] = example.actual
    if reference is not None:
        axes.plot(ahead, reference, marker=marker and "_", label="Reference", **NAIVE)
        columns["Reference"] = reference
    axes.set_xlabel(title)
    charts.few_ticks(axes.xaxis, 6, whole=True)
    charts.few_ticks(axes.yaxis)
    keep_values(axes, (ahead, title), columns, labels.unit)


def examples(shown: tuple[Example, ...], scope: Scope, labels: Labels) -> ReportFigure:
    figure, panels = new_panels(1.7, len(shown), sharey=True)
    for axes, example in zip(panels, shown, strict=True):
        one_window(axes, example, scope, labels)
        axes.set_title(f"{example.kind.capitalize()}: {example.time or f'window {example.number}'}")
    panels[0].set_ylabel(labels.unit)
    charts.legend_below(figure, panels[0])
    return figure


def inputs(shown: list[PastInput], labels: Labels) -> ReportFigure:
    columns = min(3, len(shown))
    rows = ceil(len(shown) / columns)
    figure = new_figure(0.45 + 0.62 * rows)
    lags, title = labels.lags()
    grid = figure.add_gridspec(rows, columns)
    for n, past in enumerate(shown):
        axes, declared = figure.add_subplot(grid[n]), past.expected
        keep_values(axes, (lags, title), {"Value": past.values})
        axes.plot(lags, past.values, color=INK, linewidth=0.9, marker="o" if len(lags) == 1 else None)
        unit = labels.text(past.unit, 12)
        remarks = ", ".join(filter(None, (unit, declared and f"expected {declared}")))
        axes.set_title(labels.name(past.name, max(12, 27 - len(remarks))) + (remarks and f" ({remarks})"), size=9)
        axes.invert_xaxis()
        charts.position_ticks(axes.xaxis, lags, 4)
        charts.few_ticks(axes.yaxis, 2)
        if n + columns < len(shown):
            axes.set_xticks([])
    figure.supxlabel(title)
    return figure


def training(view: TrainingView, labels: Labels) -> ReportFigure:
    history = view.history
    scales = {
        "loss": ("Loss, as logged", 1.0),
        "mae": (f"Mean absolute error ({labels.unit if view.scale else 'as logged'})", view.scale or 1.0),
    }
    kinds = [kind for kind in scales if {kind, f"val_{kind}"} & history.curves.keys()]
    figure, panels = new_panels(1.55, len(kinds))
    for axes, kind in zip(panels, kinds, strict=True):
        for key, label, look in zip((kind, f"val_{kind}"), ("Training", "Validation"), LINES, strict=False):
            if key in history.curves:
                logged = np.isfinite(curve := history.curves[key] * scales[kind][1])
                marker = "o" if logged.sum() <= charts.MARKED_POINTS else None
                axes.plot(history.positions[logged], curve[logged], label=label, marker=marker, **look)
                keep_values(axes, (history.positions[logged], history.unit.capitalize()), {label: curve[logged]})
        axes.set(xlabel=history.unit.capitalize(), title=scales[kind][0])
        if 0 <= axes.dataLim.y0 < np.inf:
            charts.from_zero(axes)
        charts.few_ticks(axes.xaxis, 6, whole=True)
        charts.few_ticks(axes.yaxis)
    charts.legend_below(figure, panels[0])
    return figure
