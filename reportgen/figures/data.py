"""Section 1."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen import phrasing
from reportgen.figures import charts, features, labels
from reportgen.figures.style import BLUE, INK, LINES, MUTED, SKY, TIER_COLOURS, new_figure
from reportgen.results import Results
from reportgen.results.common import Array
from reportgen.results.data import Accuracy, History

MOST_INPUTS = 9


def plan(results: Results) -> charts.Plan:
    data, figures = results.data, charts.Plan()
    if data.accuracy:
        figures["01-accuracy"] = partial(accuracy, results, data.accuracy)
    if data.examples:
        figures["01-examples"] = partial(examples, results)
    if data.window is not None:
        figures["01-inputs"] = partial(inputs, results, data.window)
    if data.history:
        figures["01-training"] = partial(training, results, data.history)
    return figures


def accuracy(results: Results, measured: Accuracy) -> Figure:
    figure = new_figure(1.95)
    overall, by_step = figure.subplots(1, 2)
    title = f"Mean absolute error ({labels.unit(results)})"
    names = ["This model", *(phrasing.BASELINES[baseline.name].capitalize() for baseline in measured.baselines)]
    rivals = [baseline.mae for baseline in measured.baselines]
    charts.bars(overall, [measured.mae, *rivals], colour=[BLUE, *[TIER_COLOURS["low"]] * len(rivals)])
    overall.set_yticks(range(len(names)), names)
    overall.set(xlabel=title, title="Overall")
    curves = [measured.by_step, *(baseline.by_step for baseline in measured.baselines[:2])]
    charts.lines(
        by_step, labels.steps(results), dict(zip(names, curves, strict=False)), f"Error ({labels.unit(results)})"
    )
    by_step.set_title("By forecast step")
    charts.from_zero(by_step)
    charts.legend_below(figure, by_step)
    return figure


def examples(results: Results) -> Figure:
    figure = new_figure(1.95)
    panels = figure.subplots(1, len(results.data.examples), sharey=True, squeeze=False)[0]
    ahead, title = labels.steps(results)
    marker = "o" if len(ahead) <= charts.MARKED_POINTS else None
    for axes, example in zip(panels, results.data.examples, strict=True):
        if example.past is not None:
            axes.plot(
                ahead[0] * np.arange(1 - len(example.past), 1), example.past, color=MUTED, linewidth=0.9, label="Past"
            )
        if example.band is not None:
            levels = results.data.model.quantiles
            band = f"Quantiles {min(levels):g} to {max(levels):g}"
            axes.fill_between(ahead, *example.band, color=SKY, alpha=0.35, linewidth=3 * (len(ahead) == 1), label=band)
        axes.plot(ahead, example.forecast, label="Forecast", marker=marker, **LINES[0])
        if example.actual is not None:
            axes.plot(
                ahead, example.actual, color=INK, linestyle="--", linewidth=1, marker=marker and "x", label="Actual"
            )
        axes.set(xlabel=title, title=f"{example.kind.capitalize()}: {example.time or f'window {example.number}'}")
        charts.few_ticks(axes.xaxis, 6, whole=True)
        charts.few_ticks(axes.yaxis)
    panels[0].set_ylabel(labels.unit(results))
    charts.legend_below(figure, panels[0])
    return figure


def inputs(results: Results, window: Array) -> Figure:
    every = results.names("dynamic")
    names = features.leading(results, every, MOST_INPUTS)
    columns = min(3, len(names))
    rows = -(-len(names) // columns)
    figure = new_figure(0.5 + 0.7 * rows)
    lags, title = labels.lags(results)
    grid = figure.add_gridspec(rows, columns)
    for n, name in enumerate(names):
        axes, declared = figure.add_subplot(grid[n]), results.config.expected(name)
        colour = {"low": "#8a949e", None: INK}.get(declared, TIER_COLOURS[declared])
        axes.plot(
            lags, window[:, every.index(name)], color=colour, linewidth=1.1, marker="o" if len(lags) == 1 else None
        )
        unit = labels.text(results.config.units_of(name).unit, 10)
        remarks = ", ".join(filter(None, (unit, declared and f"expected {declared}")))
        axes.set_title(labels.name(results, name, max(12, 27 - len(remarks))) + (remarks and f" ({remarks})"), size=9)
        axes.invert_xaxis()
        charts.position_ticks(axes.xaxis, lags, 4)
        charts.few_ticks(axes.yaxis, 2)
        if n + columns < len(names):
            axes.set_xticks([])
    figure.supxlabel(title)
    return figure


def training(results: Results, history: History) -> Figure:
    scales = {
        "loss": ("Loss, as logged", 1.0),
        "mae": (f"Mean absolute error ({labels.unit(results)})", results.config.target.scale),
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
