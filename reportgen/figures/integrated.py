"""Section 10."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from reportgen import phrasing
from reportgen.figures import charts, features, labels
from reportgen.figures.style import BLUE, INK, LINES, MUTED, ORANGE, new_figure
from reportgen.results import Results
from reportgen.results.common import Array

MOST_PARTS = 6


def plan(results: Results) -> charts.Plan:
    integrated, figures = results.integrated, charts.Plan()
    if results.leader(integrated.features):
        figures["10-features"] = partial(beside_saliency, results)
        if integrated.past is not None:
            figures["10-past"] = partial(by_lag, results, integrated.past)
        if integrated.waterfalls:
            figures["10-waterfalls"] = partial(waterfalls, results)
    if integrated.responses:
        figures["10-responses"] = partial(responses, results)
    return figures


def beside_saliency(results: Results) -> Figure:
    names = features.leading(results, [feature.name for feature in results.features], features.MOST_BARS)
    titles = [f"Integrated gradients ({labels.unit(results)})", f"Saliency ({labels.unit(results)} per std. deviation)"]
    figure, panels = features.feature_panels(results, names, titles, sharex=True)
    for axes, estimates in zip(panels, (results.integrated.features, results.scaled_saliency), strict=True):
        charts.bars(axes, features.by_name(results, estimates, names), "no gradient", features.colours(results, names))
    return figure


def by_lag(results: Results, past: Array) -> Figure:
    figure = new_figure(features.past_map_height(results) + 0.5)
    axes = figure.subplots()
    features.past_map(axes, results, past, labels.unit(results))
    axes.set_xlabel(labels.lags(results)[1])
    return figure


def waterfalls(results: Results) -> Figure:
    shown = results.integrated.waterfalls
    figure = new_figure(0.7 + 0.16 * (min(len(shown[0].parts), MOST_PARTS + 1) + 2))
    for axes, waterfall in zip(
        figure.subplots(1, len(shown), squeeze=False, gridspec_kw={"wspace": 0.08})[0], shown, strict=True
    ):
        ranked = sorted(waterfall.parts.items(), key=lambda part: -abs(part[1]))
        parts = [(labels.name(results, name, 18), value) for name, value in ranked]
        if len(parts) > MOST_PARTS + 1:
            parts[MOST_PARTS:] = [(f"{len(parts) - MOST_PARTS} others", sum(value for _, value in parts[MOST_PARTS:]))]
        values = np.array([value for _, value in parts])
        edges, rows = waterfall.start + np.cumsum([0, *values]), np.arange(len(parts) + 2)
        axes.use_sticky_edges = False
        axes.barh(rows[1:-1], values, 0.66, edges[:-1], color=np.where(values > 0, BLUE, ORANGE))
        axes.vlines(edges, rows[:-1], rows[1:], MUTED, linewidth=0.6)
        axes.plot([waterfall.start, waterfall.forecast], rows[[0, -1]], "D", color=INK, markersize=4)

        size = 5 * np.abs(values).max()
        amounts = [phrasing.fixed(value, size, "+") for value in values]
        start, end = (phrasing.fixed(value, size) for value in (waterfall.start, waterfall.forecast))
        room = 6 + 4.5 * max(map(len, [start, *amounts, end]))  # points
        for row, amount in enumerate([start, *amounts, end]):
            axes.annotate(
                amount, (1, row), (room, 0), axes.get_yaxis_transform(), "offset points", ha="right", va="center"
            )
        axes.set_yticks(rows, ["Reference", *(name for name, _ in parts), "Forecast"])
        axes.tick_params(axis="y", length=0)
        kind, ahead = results.data.examples[waterfall.example].kind, phrasing.duration(results.config, waterfall.step)
        axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel=labels.unit(results), title=f"{kind.capitalize()}, {ahead} ahead")
        charts.few_ticks(axes.xaxis, 3)
        if np.abs(edges).max() >= 1e4:  # long numbers would run into each other
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


def responses(results: Results) -> Figure:
    figure, curves = new_figure(1.75), results.integrated.responses
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
    steps = charts.spread_evenly(results.data.horizon, 3)
    for axes, response in zip(panels, curves, strict=True):
        for step, look in zip(steps, LINES, strict=False):
            label = f"{phrasing.duration(results.config, step + 1)} ahead"
            axes.plot(response.values, response.forecast[:, step], marker="o", label=label, **look)
        axes.set_title(labels.name(results, response.feature, min(60, 80 // len(curves))))
        axes.set_xlabel(labels.text(results.config.units_of(response.feature).unit, 20) or "Value")
        charts.few_ticks(axes.xaxis, 3, whole=len(response.values) == 2)
        charts.few_ticks(axes.yaxis)
    panels[0].set_ylabel(f"Forecast\n({labels.unit(results)})")
    charts.legend_below(figure, panels[0])
    return figure
