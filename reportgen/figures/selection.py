"""Section 3."""

from functools import partial

import numpy as np

from reportgen.figures import charts, features
from reportgen.figures.sheets import Plate
from reportgen.figures.style import NAIVE
from reportgen.results.common import Estimate
from reportgen.views.labels import Labels
from reportgen.views.selection import SelectionView


def drawings(view: SelectionView, labels: Labels) -> charts.Drawings:
    return {"03-selection": partial(weights_and_effects, view, labels)}


def weights_and_effects(view: SelectionView, labels: Labels) -> Plate:
    titles = ["Weight (share of its stream)"] * bool(view.weights) + [f"Move when swapped ({labels.unit})"]
    figure, panels, names = features.feature_panels(view.rows, labels, titles)
    if view.weights:
        ranges = [Estimate(w.mean, w.percentiles[0], w.percentiles[2]) if w else None for w in view.weights]
        charts.bars(panels[0], names, ranges, "no weight")
        rows, even = np.arange(len(ranges)), [w.even if w else np.nan for w in view.weights]
        panels[0].vlines(even, rows - 0.5, rows + 0.5, **NAIVE)
    charts.bars(panels[-1], names, view.shifts, "untestable")
    panels[-1].set_xlim(left=0)
    return figure
