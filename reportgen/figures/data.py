"""Section 1."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts
from reportgen.figures.style import ACTUAL, BLUE, INK, LINES, MUTED, SKY, TIER_COLOURS, new_figure
from reportgen.results.data import Accuracy, Band, Data
from reportgen.views.data import DataView, PastInput, TrainingView
from reportgen.views.labels import Labels


def drawings(view: DataView, labels: Labels) -> charts.Drawings:
    figures = charts.Drawings()
    if view.accuracy:
        figures["01-accuracy"] = partial(accuracy, view.accuracy.measured, labels)
    if view.bands:
        figures["01-ranges"] = partial(ranges, view.bands, labels)
    if view.data.examples:
        figures["01-examples"] = partial(examples, view.data, labels)
    if view.inputs:
        figures["01-inputs"] = partial(inputs, view.inputs, labels)
    if view.training:
        figures["01-training"] = partial(training, view.training, labels)
    return figures


def accuracy(measured: Accuracy, labels: Labels) -> Figure:
    figure = new_figure(max(1.95, 0.85 + 0.155 * (len(measured.baselines) + 1)))
    overall, by_step = figure.subplots(1, 2)
    title = f"Mean absolute error ({labels.unit})"
    names = ["This model", *(labels.baseline_title(baseline.name) for baseline in measured.baselines)]
    rivals = [baseline.mae for baseline in measured.baselines]
    charts.bars(overall, [measured.mae, *rivals], colour=[BLUE, *[TIER_COLOURS["low"]] * len(rivals)])
    overall.set_yticks(range(len(names)), names)
    overall.set(xlabel=title, title="Overall")
    curves = [measured.by_step, *(baseline.by_step for baseline in measured.baselines[:2])]
    charts.lines(by_step, labels.steps(), dict(zip(names, curves, strict=False)), f"Error ({labels.unit})")
    by_step.set_title("By forecast step")
    charts.from_zero(by_step)
    charts.legend_below(figure, by_step)
    return figure


def ranges(bands: list[Band], labels: Labels) -> Figure:
    figure = new_figure(1.7)
    axes = figure.subplots()
    names = [f"Below {b.high:g}" if b.low is None else f"Quantiles {b.low:g} to {b.high:g}" for b in bands]
    charts.lines(axes, labels.steps(), {name: 100 * b.by_step for name, b in zip(names, bands, strict=True)})
    for band, look in zip(bands, LINES, strict=False):
        axes.axhline(100 * band.promised, color=look["color"], linewidth=0.6)
    axes.set(ylabel="Actuals inside (%)", ylim=(0, 103))
    charts.legend_below(figure, axes)
    return figure


def examples(data: Data, labels: Labels) -> Figure:
    figure = new_figure(1.95)
    panels = figure.subplots(1, len(data.examples), sharey=True, squeeze=False)[0]
    ahead, title = labels.steps()
    marker = "o" if len(ahead) <= charts.MARKED_POINTS else None
    for axes, example in zip(panels, data.examples, strict=True):
        if example.past is not None:
            axes.plot(
                ahead[0] * (np.arange(1 - len(example.past), 1) - data.rhythm.lead),
                example.past,
                color=MUTED,
                linewidth=0.9,
                label="Past",
            )
        if example.band is not None:
            levels = data.model.quantiles
            band = f"Quantiles {min(levels):g} to {max(levels):g}"
            axes.fill_between(ahead, *example.band, color=SKY, alpha=0.35, linewidth=3 * (len(ahead) == 1), label=band)
        axes.plot(ahead, example.forecast, label="Forecast", marker=marker, **LINES[0])
        if example.actual is not None:
            axes.plot(ahead, example.actual, marker=marker and "x", label="Actual", **ACTUAL)
        axes.set(xlabel=title, title=f"{example.kind.capitalize()}: {example.time or f'window {example.number}'}")
        charts.few_ticks(axes.xaxis, 6, whole=True)
        charts.few_ticks(axes.yaxis)
    panels[0].set_ylabel(labels.unit)
    charts.legend_below(figure, panels[0])
    return figure


def inputs(shown: list[PastInput], labels: Labels) -> Figure:
    columns = min(3, len(shown))
    rows = -(-len(shown) // columns)
    figure = new_figure(0.5 + 0.7 * rows)
    lags, title = labels.lags()
    grid = figure.add_gridspec(rows, columns)
    for n, past in enumerate(shown):
        axes, declared = figure.add_subplot(grid[n]), past.expected
        colour = {"low": "#8a949e", None: INK}.get(declared, TIER_COLOURS[declared])
        axes.plot(lags, past.values, color=colour, linewidth=1.1, marker="o" if len(lags) == 1 else None)
        unit = labels.text(past.unit, 10)
        remarks = ", ".join(filter(None, (unit, declared and f"expected {declared}")))
        axes.set_title(labels.name(past.name, max(12, 27 - len(remarks))) + (remarks and f" ({remarks})"), size=9)
        axes.invert_xaxis()
        charts.position_ticks(axes.xaxis, lags, 4)
        charts.few_ticks(axes.yaxis, 2)
        if n + columns < len(shown):
            axes.set_xticks([])
    figure.supxlabel(title)
    return figure


def training(view: TrainingView, labels: Labels) -> Figure:
    history = view.history
    scales = {
        "loss": ("Loss, as logged", 1.0),
        "mae": (f"Mean absolute error ({labels.unit if view.scale else 'as logged'})", view.scale or 1.0),
    }
    kinds = [kind for kind in scales if {kind, f"val_{kind}"} & history.curves.keys()]
    figure = new_figure(1.7)
    panels = figure.subplots(1, len(kinds), squeeze=False)[0]
    for axes, kind in zip(panels, kinds, strict=True):
        for key, label, look in zip((kind, f"val_{kind}"), ("Training", "Validation"), LINES, strict=False):
            if key in history.curves:
                logged = np.isfinite(curve := history.curves[key] * scales[kind][1])
                marker = "o" if logged.sum() <= charts.MARKED_POINTS else None
                axes.plot(history.positions[logged], curve[logged], label=label, marker=marker, **look)
        axes.set(xlabel=history.unit.capitalize(), title=scales[kind][0])
        if 0 <= axes.dataLim.y0 < np.inf:
            charts.from_zero(axes)
        charts.few_ticks(axes.xaxis, 6, whole=True)
        charts.few_ticks(axes.yaxis)
    charts.legend_below(figure, panels[0])
    return figure
