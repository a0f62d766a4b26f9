"""Section 8."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen import phrasing
from reportgen.figures import charts, features, labels, maps
from reportgen.figures.style import VERMILION, new_figure
from reportgen.results import Results
from reportgen.results.attention import Attention
from reportgen.results.common import Array

MOST_DRIVERS = 10


def plan(results: Results) -> charts.Plan:
    figures, main, entropy = charts.Plan(), results.main_attention, results.horizon.row_entropy
    if results.data.horizon > 1 and any(driver.effect for driver in results.effects.drivers()):
        figures["08-effects"] = partial(effects_by_step, results)
    if main and entropy is not None and main.layer.rows > 1:
        figures["08-rows"] = partial(attention_by_row, results, main, entropy)
    return figures


def effects_by_step(results: Results) -> Figure:
    effects, thresholds = results.effects, results.config.thresholds
    drivers = [(labels.name(results, d.name), d.effect.by_step) for d in effects.drivers() if d.effect][:MOST_DRIVERS]
    lags = [
        (f"{phrasing.duration(results.config, block.newest, block.oldest)} back", block.effect.by_step)
        for block in effects.lags
        if block.effect
    ]
    tables = [
        (title, rows, floor * effects.spread)
        for title, rows, floor in (
            ("Swapping one input", drivers, thresholds.high_tier),
            ("Swapping one stretch of the past", lags, thresholds.matters),
        )
        if rows
    ]
    heights = [max(len(rows), 5) for _, rows, _ in tables]
    figure = new_figure(0.4 + 0.3 * len(tables) + features.ROW_HEIGHT * sum(heights))
    panels = figure.subplots(len(tables), 1, height_ratios=heights, squeeze=False)[:, 0]
    for axes, (title, rows, floor) in zip(panels, tables, strict=True):
        values, names = np.array([row for _, row in rows]), [name for name, _ in rows]
        image = charts.heatmap(axes, values, labels.steps(results), names, vmin=0, vmax=max(values.max(), floor) or 1)
        charts.colour_bar(figure, image, axes, labels.unit(results))
        axes.set_title(title)
    panels[-1].set_xlabel(labels.steps(results)[1])
    return figure


def attention_by_row(results: Results, main: Attention, entropy: Array) -> Figure:
    figure = new_figure(1.9)
    left, right = figure.subplots(1, 2)
    maps.row_profiles(figure, left, results, main.layer, main.mean, 5)
    left.set_title("Average attention of chosen rows")
    charts.lines(right, labels.rows(results, main.layer), {"": entropy}, "1 is perfectly even")
    right.axhline(results.config.thresholds.flat_entropy, color=VERMILION, linestyle=":", linewidth=1.2)
    right.set(title="Evenness of each row", ylim=(0, 1.08))
    return figure
