"""Section 9."""

from functools import partial

import numpy as np

from reportgen.figures import charts, maps
from reportgen.figures.sheets import Plate
from reportgen.figures.style import SIGNED, new_figure
from reportgen.views.contrast import ContrastView, QuarterRatios
from reportgen.views.labels import Labels


def drawings(view: ContrastView | None, labels: Labels) -> charts.Drawings:
    return {"09-contrast": partial(quarters, view.maps, labels)} if view and view.maps else {}


def quarters(view: QuarterRatios, labels: Labels) -> Plate:
    figure = new_figure(1.75, small=view.flat)
    high, low, both = figure.subplots(1, 3)
    layer, top, bottom = view.layer, view.high, view.low
    for axes, ratios, title in ((high, top, "Top quarter"), (low, bottom, "Bottom quarter")):
        image = maps.attention_map(axes, labels, layer, ratios, max(top.max(), bottom.max()))
        axes.set_title(title)
    charts.colour_bar(figure, image, [high, low], maps.RELATIVE)

    difference, x, y = top - bottom, labels.keys(layer), labels.rows(layer)
    limit = max(np.abs(difference).max(), maps.MIN_RANGE / 2)
    image = charts.heatmap(both, difference, x, y, 4, maps.RELATIVE, cmap=SIGNED, vmin=-limit, vmax=limit)
    charts.mark_signs(both, difference, x[0], y[0], limit)
    charts.colour_bar(figure, image, both, "Difference")
    both.set(title="Top minus bottom", yticks=[])
    both.spines[:].set_visible(True)  # no difference is white
    low.set_yticks([])
    maps.name_axes(figure, labels, layer)
    return figure
