"""Section 3."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, features
from reportgen.figures.style import VERMILION
from reportgen.results.common import Estimate
from reportgen.views.labels import Labels
from reportgen.views.selection import SelectionView


def drawings(view: SelectionView, labels: Labels) -> charts.Drawings:
    return {"03-selection": partial(weights_and_effects, view, labels)}


def weights_and_effects(view: SelectionView, labels: Labels) -> Figure:
    titles = ["Selection weight (share of its stream)"] * bool(view.weights) + [f"Effect of a swap ({labels.unit})"]
    figure, panels = features.feature_panels(view.rows, labels, titles)
    colours = features.colours(view.rows)
    if view.weights:
        ranges = [Estimate(w.mean, w.percentiles[0], w.percentiles[2]) if w else None for w in view.weights]
        charts.bars(panels[0], ranges, "no weight", colours)
        rows, even = np.arange(len(ranges)), [w.even if w else np.nan for w in view.weights]
        panels[0].vlines(even, rows - 0.5, rows + 0.5, VERMILION, ":", linewidth=1.2)
    charts.bars(panels[-1], view.shifts, "untestable", colours)
    panels[-1].set_xlim(left=0)
    return figure
