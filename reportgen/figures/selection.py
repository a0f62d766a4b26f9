"""Section 3."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, features, labels
from reportgen.figures.style import VERMILION
from reportgen.results import Results
from reportgen.results.common import Estimate


def plan(results: Results) -> charts.Plan:
    return {"03-selection": partial(weights_and_effects, results)}


def weights_and_effects(results: Results) -> Figure:
    names = features.leading(results, [feature.name for feature in results.features], features.MOST_BARS)
    weights = {weight.feature: weight for weight in results.selection.weights}
    titles = ["Selection weight (share of its stream)"] * bool(weights) + [f"Effect of a swap ({labels.unit(results)})"]
    figure, panels = features.feature_panels(results, names, titles)
    colours = features.colours(results, names)
    if weights:
        shown = [weights.get(name) for name in names]
        ranges = [Estimate(w.mean, w.percentiles[0], w.percentiles[2]) if w else None for w in shown]
        charts.bars(panels[0], ranges, "no weight", colours)
        rows = np.arange(len(names))
        panels[0].vlines(
            [w.even if w else np.nan for w in shown], rows - 0.5, rows + 0.5, VERMILION, ":", linewidth=1.2
        )
    effects = [results.effects.named(name).effect for name in names]
    charts.bars(panels[-1], [effect.shift if effect else None for effect in effects], "untestable", colours)
    panels[-1].set_xlim(left=0)
    return figure
