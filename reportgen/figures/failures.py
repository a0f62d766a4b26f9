from functools import partial
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from reportgen.analyses.failures import Bound, Echo, Failures, Histogram, OverTime
from reportgen.analyses.failures.view import Panel, View
from reportgen.figures import charts
from reportgen.figures.style import ACTUAL, ALARM, BLUE, DATA, FORECAST, MUTED, NAIVE, PALE, new_figure, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report

WEAK = {"facecolor": ALARM, "hatch": "////", "edgecolor": "white"}


def drawings(view: View, report: Report) -> charts.Drawings:
    figures, measured, labels = charts.Drawings(), view.measured, report.labels
    roomy = report.front.fill in ("roomy", "usual")
    if measured.over_time or measured.by_size:
        figures["01-actuals"] = partial(against_actuals, measured, labels, 2.3 if roomy else 1.65)
    for n, (panels, _) in enumerate(view.figures, 1):
        figures[f"01-slices-{n}"] = partial(slices, panels, measured.naive, labels)
    if measured.over_time:
        figures["01-over-time"] = partial(error_over_time, measured.over_time, measured.naive, labels)
    if measured.echo and report.status("more-than-echo") == "warn":
        figures["01-echo"] = partial(echo, measured.echo, labels)
    if measured.histogram and view.crossed and report.status("forecasts-possible") == "warn":
        figures["01-impossible"] = partial(impossible, measured.histogram, view.crossed, labels)
    return figures


def against_actuals(measured: Failures, labels: Labels, height: float) -> ReportFigure:
    figure, over_time, by_size = new_figure(height), measured.over_time, measured.by_size
    widths = [2, 1] if over_time and by_size else [1]
    panels = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    handles = []
    if over_time:
        times = charts.time_axis(panels[0], over_time.positions, 7, dated=over_time.dated)
        handles += panels[0].plot(times, over_time.forecast, label="Forecast", **FORECAST)
        handles += panels[0].plot(times, over_time.actual, label="Actual", **ACTUAL)
        panels[0].set(title="Across the period", ylabel=labels.unit)
        charts.few_ticks(panels[0].yaxis)
        keep_values(
            panels[0], (times, "Time"), {"Forecast": over_time.forecast, "Actual": over_time.actual}, labels.unit
        )
    if by_size:
        axes, (low, mean, high) = panels[-1], by_size.actual
        band = axes.fill_between(by_size.forecast, low, high, color=DATA, lw=0, label="80% of actuals")
        lines = axes.plot(by_size.forecast, by_size.forecast, label="Forecast", **FORECAST)
        lines += axes.plot(by_size.forecast, mean, label="Actual", **ACTUAL)
        handles = [*lines, band]
        columns = {"10th percentile": low, "Mean": mean, "90th percentile": high}
        keep_values(axes, (by_size.forecast, "Forecast"), columns, f"Actual ({labels.unit})")
        axes.set(
            title="By size of forecast", xlabel=f"Forecast ({labels.unit})", ylabel="" if over_time else labels.unit
        )
        charts.few_ticks(axes.xaxis, 3)
        charts.few_ticks(axes.yaxis)
    figure.legend(handles=handles, loc="outside lower center", ncols=3)
    return figure


def slices(panels: list[Panel], naive: str, labels: Labels) -> ReportFigure:
    figure = new_figure(1.8)
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        _slice_panel(axes, panel, labels)
    handles = [Patch(color=BLUE, label="This model")]
    if any(any(panel.weak) for panel in panels):
        handles.append(Patch(label="A weak spot", **WEAK))  # type: ignore[arg-type]
    marks = Line2D(
        [], [], color=PALE, markeredgecolor=MUTED, marker="o", linestyle="", label=labels.baseline_title(naive)
    )
    figure.legend(handles=[*handles, marks], loc="outside lower center", ncols=3)
    return figure


def _slice_panel(axes: Axes, panel: Panel, labels: Labels) -> None:
    own, naive = np.array([(found.mae, found.naive_mae) for found in panel.slices]).T
    title, places = f"Error ({labels.unit})", np.arange(len(own))
    if panel.kind == "series" and naive.all():  # which may differ a thousandfold in size
        own, naive, title = own / naive, np.ones(len(own)), "Error ÷ the yardstick’s"
    names = [labels.slice_name(found) for found in panel.slices]
    keep_values(axes, (names, "Slice"), {"This model": own, "Yardstick": naive}, title)
    if panel.kind in ("hour", "weekday", "month"):
        bars = axes.bar(places, own, 0.72, color=BLUE)
        axes.plot(places, naive, "o", color=PALE, markeredgecolor=MUTED, markeredgewidth=0.6)
        shown = places[:: ceil(len(own) / {"hour": 4, "weekday": 7, "month": 6}[panel.kind])]
        axes.set_xticks(shown, [panel.slices[n].value[: 3 if panel.kind == "month" else 2] for n in shown])
        axes.set(title=f"By {panel.kind}", ylabel=title)
        charts.few_ticks(axes.yaxis, 3)
    else:
        bars = axes.barh(places, own, 0.72, color=BLUE)
        axes.plot(naive, places, "o", color=PALE, markeredgecolor=MUTED, markeredgewidth=0.6)
        values = [found.value for found in panel.slices]
        names = [labels.text(value, 17) if panel.kind == "series" else value.replace("-", "−") for value in values]
        axes.set_yticks(places, names)
        axes.tick_params(axis="y", length=0)
        name = {"series": "Worst series", "size": "By size of forecast"}.get(panel.kind) or labels.name(panel.by, 24)
        axes.set(xlabel=title, ylim=(len(own) - 0.5, -0.5))
        axes.set_title(
            f"{name} ({labels.text(panel.unit)})" if 0 < len(panel.unit) < 26 - len(name) else name, loc="right"
        )
        charts.few_ticks(axes.xaxis, 2)
    for bar, weak in zip(bars, panel.weak, strict=True):
        if weak:
            bar.set(**WEAK)


def error_over_time(over_time: OverTime, naive: str, labels: Labels) -> ReportFigure:
    figure, (axes,) = new_panels(1.5)
    times = charts.time_axis(axes, over_time.positions, 9, dated=over_time.dated)
    columns = {"This model": over_time.mae, labels.baseline_title(naive): over_time.naive_mae}
    keep_values(axes, (times, "Time"), columns, f"Error ({labels.unit})")
    axes.plot(times, over_time.mae, label="This model", **FORECAST)
    axes.plot(times, over_time.naive_mae, label=labels.baseline_title(naive), **NAIVE)
    axes.set_ylabel(f"Error\n({labels.unit})")
    charts.from_zero(axes)
    charts.few_ticks(axes.yaxis, 3)
    charts.legend_below(figure, axes)
    return figure


def echo(measured: Echo, labels: Labels) -> ReportFigure:
    figure, (axes,) = new_panels(1.5)
    changes = {"Forecast": measured.forecast_change, "Actual": measured.actual_change}
    charts.lines(axes, labels.steps(), changes, labels.unit, [FORECAST, ACTUAL])
    axes.set(title="Distance from the last known value", ylabel=labels.unit)
    charts.from_zero(axes)
    charts.legend_below(figure, axes)
    return figure


def impossible(histogram: Histogram, bound: Bound, labels: Labels) -> ReportFigure:
    figure, (axes,) = new_panels(1.5)
    axes.stairs(100 * histogram.forecast, histogram.edges, fill=True, color=BLUE, alpha=0.6, label="Forecasts")
    axes.stairs(100 * histogram.actual, histogram.edges, label="Actuals", **ACTUAL)
    axes.axvline(bound.value, color=ALARM, linestyle=":", linewidth=1.4, label="Never crossed by the actuals")
    axes.set(xlabel=labels.unit, ylabel="% of values")
    columns = {"Forecasts": 100 * histogram.forecast, "Actuals": 100 * histogram.actual}
    keep_values(axes, (histogram.edges[:-1], f"From ({labels.unit})"), columns, "% of values")
    charts.few_ticks(axes.xaxis, 6)
    charts.few_ticks(axes.yaxis, 3)
    charts.legend_below(figure, axes)
    return figure
