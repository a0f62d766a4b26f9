"""Section 1."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from reportgen.figures import charts
from reportgen.figures.sheets import Plate, note
from reportgen.figures.style import ACTUAL, BLUE, FORECAST, INK, LINES, NAIVE, PALE, SKY, new_figure
from reportgen.results.common import Array, Estimate
from reportgen.results.data import Accuracy, Band, Data, Example
from reportgen.views.data import DataView, PastInput, TrainingView
from reportgen.views.labels import Labels
from reportgen.views.outputs import RangeView


def drawings(view: DataView, widths: RangeView | None, labels: Labels) -> charts.Drawings:
    figures = charts.Drawings()
    if view.accuracy:
        figures["01-accuracy"] = partial(accuracy, view.accuracy.measured, labels)
    if view.bands:
        figures["01-ranges"] = partial(ranges, view.bands, widths.width_by_step if widths else None, labels)
    if view.data.examples:
        figures["01-examples"] = partial(examples, view.data, labels)
    if view.inputs:
        figures["01-inputs"] = partial(inputs, view.inputs, labels)
    if view.training:
        figures["01-training"] = partial(training, view.training, labels)
    return figures


def accuracy(measured: Accuracy, labels: Labels) -> Plate:
    """Without intervals: each method's own can overlap where the paired difference is clear."""
    figure = new_figure(max(1.8, 0.8 + 0.135 * (len(measured.baselines) + 1)))
    overall, by_step = figure.subplots(1, 2)
    names = ["This model", *(labels.baseline_title(baseline.name) for baseline in measured.baselines)]
    errors = [Estimate(mae.value) for mae in (measured.mae, *(baseline.mae for baseline in measured.baselines))]
    overall.set(xlabel=f"Error ({labels.unit})", title="Overall")
    charts.bars(overall, names, errors, colour=[BLUE, *[PALE] * len(measured.baselines)])
    overall.set_yticks(range(len(names)), names)
    curves = [measured.by_step, *(baseline.by_step for baseline in measured.baselines[:2])]
    looks = [FORECAST, NAIVE, {"color": PALE, "linestyle": "-."}]
    charts.lines(by_step, labels.steps(), dict(zip(names, curves, strict=False)), f"Error ({labels.unit})", looks)
    by_step.set_title("By forecast step")
    charts.from_zero(by_step)
    charts.legend_below(figure, by_step)
    return figure


def ranges(bands: list[Band], widths: Array | None, labels: Labels) -> Plate:
    figure = new_figure(1.75)
    coverage, *others = figure.subplots(1, 1 + (widths is not None), squeeze=False)[0]
    names = [f"Below {b.high:g}" if b.low is None else f"Quantiles {b.low:g} to {b.high:g}" for b in bands]
    held = {name: 100 * band.by_step for name, band in zip(names, bands, strict=True)}
    charts.lines(coverage, labels.steps(), held, "% of actuals", [FORECAST, *LINES])
    for n, band in enumerate(bands):
        coverage.axhline(100 * band.promised, label="" if n else "Promised", **NAIVE)
    coverage.set(title="Actual values inside the range", ylim=(0, 103))
    if widths is not None:
        charts.lines(others[0], labels.steps(), {names[0]: widths}, labels.unit, [FORECAST])
        others[0].set_title("Width of the range")
        charts.from_zero(others[0])
    charts.legend_below(figure, coverage)
    return figure


def one_window(axes: Axes, example: Example, data: Data, labels: Labels, reference: Array | None = None) -> None:
    ahead, title = labels.steps()
    marker = "o" if len(ahead) <= charts.MARKED_POINTS else None
    columns = {"Forecast": example.forecast}
    if example.past is not None:
        before = ahead[0] * (np.arange(1 - len(example.past), 1) - data.rhythm.lead)
        axes.plot(before, example.past, color=INK, linewidth=0.7, label="Past")
        note(axes, (before, title), {"Past": example.past}, labels.unit)
    if example.band is not None:
        band = f"Quantiles {min(data.model.quantiles):g} to {max(data.model.quantiles):g}"
        axes.fill_between(ahead, *example.band, color=SKY, alpha=0.35, linewidth=3 * (len(ahead) == 1), label=band)
        columns |= {"Lowest quantile": example.band[0], "Highest quantile": example.band[1]}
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
    note(axes, (ahead, title), columns, labels.unit)


def examples(data: Data, labels: Labels) -> Plate:
    figure = new_figure(1.7)
    panels = figure.subplots(1, len(data.examples), sharey=True, squeeze=False)[0]
    for axes, example in zip(panels, data.examples, strict=True):
        one_window(axes, example, data, labels)
        axes.set_title(f"{example.kind.capitalize()}: {example.time or f'window {example.number}'}")
    panels[0].set_ylabel(labels.unit)
    charts.legend_below(figure, panels[0])
    return figure


def inputs(shown: list[PastInput], labels: Labels) -> Plate:
    columns = min(3, len(shown))
    rows = -(-len(shown) // columns)
    figure = new_figure(0.45 + 0.62 * rows)
    lags, title = labels.lags()
    grid = figure.add_gridspec(rows, columns)
    for n, past in enumerate(shown):
        axes, declared = figure.add_subplot(grid[n]), past.expected
        note(axes, (lags, title), {"Value": past.values})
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


def training(view: TrainingView, labels: Labels) -> Plate:
    history = view.history
    scales = {
        "loss": ("Loss, as logged", 1.0),
        "mae": (f"Mean absolute error ({labels.unit if view.scale else 'as logged'})", view.scale or 1.0),
    }
    kinds = [kind for kind in scales if {kind, f"val_{kind}"} & history.curves.keys()]
    figure = new_figure(1.55)
    panels = figure.subplots(1, len(kinds), squeeze=False)[0]
    for axes, kind in zip(panels, kinds, strict=True):
        for key, label, look in zip((kind, f"val_{kind}"), ("Training", "Validation"), LINES, strict=False):
            if key in history.curves:
                logged = np.isfinite(curve := history.curves[key] * scales[kind][1])
                marker = "o" if logged.sum() <= charts.MARKED_POINTS else None
                axes.plot(history.positions[logged], curve[logged], label=label, marker=marker, **look)
                note(axes, (history.positions[logged], history.unit.capitalize()), {label: curve[logged]})
        axes.set(xlabel=history.unit.capitalize(), title=scales[kind][0])
        if 0 <= axes.dataLim.y0 < np.inf:
            charts.from_zero(axes)
        charts.few_ticks(axes.xaxis, 6, whole=True)
        charts.few_ticks(axes.yaxis)
    charts.legend_below(figure, panels[0])
    return figure
