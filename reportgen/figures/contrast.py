"""Section 9."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, labels, maps
from reportgen.figures.style import new_figure
from reportgen.results import Results
from reportgen.results.contrast import MapGap
from reportgen.results.model import Layer


def plan(results: Results) -> charts.Plan:
    main, gap = results.main_attention, results.contrast.maps if results.contrast else None
    return {"09-contrast": partial(quarters, results, main.layer, gap)} if main and gap else {}


def quarters(results: Results, layer: Layer, gap: MapGap) -> Figure:
    figure = new_figure(1.75)
    high, low, both = figure.subplots(1, 3)
    top, bottom = maps.relative(layer, gap.high), maps.relative(layer, gap.low)
    for axes, ratios, title in ((high, top, "Top quarter"), (low, bottom, "Bottom quarter")):
        image = maps.attention_map(axes, results, layer, ratios, max(top.max(), bottom.max()))
        axes.set_title(title)
    charts.colour_bar(figure, image, [high, low], maps.RELATIVE)

    difference, x, y = top - bottom, labels.keys(results, layer), labels.rows(results, layer)
    limit = max(np.abs(difference).max(), maps.MIN_RANGE / 2)
    image = charts.heatmap(both, difference, x, y, 4, cmap="RdBu_r", vmin=-limit, vmax=limit)
    charts.mark_signs(both, difference, x[0], y[0], limit)
    charts.colour_bar(figure, image, both, "Difference")
    both.set(title="Top minus bottom", yticks=[])
    both.spines[:].set_visible(True)  # no difference is white
    low.set_yticks([])
    maps.name_axes(figure, results, layer)
    return figure
