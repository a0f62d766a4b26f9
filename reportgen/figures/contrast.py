from functools import partial

import numpy as np

from reportgen.analyses.contrast.view import QuartileMaps, View
from reportgen.figures import charts, maps
from reportgen.figures.style import SIGNED, new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    return {"09-contrast": partial(quartiles, view.maps, report.labels)} if view.maps else {}


def quartiles(view: QuartileMaps, labels: Labels) -> ReportFigure:
    figure, (high, low, both) = new_panels(1.75, 3, small=view.flat)
    layer, top, bottom = view.layer, view.high, view.low
    for axes, ratios, title in ((high, top, "Top quarter"), (low, bottom, "Bottom quarter")):
        image = maps.attention_map(axes, labels, layer, ratios, max(top.max(), bottom.max()))
        axes.set_title(title)
    charts.colour_bar(figure, image, [high, low], maps.RELATIVE)

    difference, x, y = top - bottom, labels.keys(layer), labels.rows(layer)
    limit = max(np.abs(difference).max(), maps.MIN_RANGE / 2)
    image = charts.heatmap(both, difference, x, y, 4, maps.RELATIVE, cmap=SIGNED, vmin=-limit, vmax=limit)
    maps.name_ticks(both.xaxis, labels.key_ticks(layer), 8)
    charts.mark_signs(both, difference, x[0], y[0], limit)
    charts.colour_bar(figure, image, both, "Difference")
    both.set(title="Top minus bottom", yticks=[])
    both.spines[:].set_visible(True)  # no difference is white
    low.set_yticks([])
    maps.name_axes(figure, labels, layer)
    return figure
