"""Section 6."""

from functools import partial

import numpy as np

from reportgen.figures import charts, maps
from reportgen.figures.sheets import Plate, note
from reportgen.figures.style import BLUE, LINES, NAIVE, SIGNED, new_figure
from reportgen.views.heads import HeadsView
from reportgen.views.labels import Labels


def drawings(view: HeadsView | None, labels: Labels) -> charts.Drawings:
    if not view or view.layer.heads == 1:
        return {}
    return {"06-heads": partial(diversity, view, labels), "06-removal": partial(need, view)}


def diversity(view: HeadsView, labels: Labels) -> Plate:
    heads, layer, means = view.main.heads, view.layer, view.profiles
    numbers = np.arange(1, layer.heads + 1)
    figure = new_figure(1.8, small=view.flat)
    similarity, profiles = figure.subplots(1, 2, width_ratios=[2, 3])
    axis = (numbers, "Head")
    image = charts.heatmap(similarity, heads.similarity, axis, axis, 8, "cosine", cmap=SIGNED, vmin=-1, vmax=1)
    charts.colour_bar(figure, image, similarity, "Cosine")
    charts.mark_signs(similarity, heads.similarity, numbers, numbers, 1)
    similarity.set(title="Similarity", xlabel="Head", ylabel="Head")
    if layer.heads <= len(LINES):
        maps.profiles(profiles, labels, layer, {f"Head {n}": mean for n, mean in zip(numbers, means, strict=True)})
        charts.legend_below(figure, profiles)
    else:
        keys, top = labels.keys(layer), max(maps.MIN_RANGE, means.max())
        image = charts.heatmap(profiles, means, keys, axis, 4, maps.RELATIVE, vmin=0, vmax=top)
        charts.colour_bar(figure, image, profiles, maps.RELATIVE)
        profiles.set(xlabel=keys[1], ylabel="Head")
    profiles.set_title("Where each head looks, on average")
    return figure


def need(view: HeadsView) -> Plate:
    figure, numbers = new_figure(1.15), np.arange(1, view.layer.heads + 1)
    panels = [("Evenness (1 is perfectly even)", view.main.heads.entropy, view.flat_from, 1.05)]
    if view.removal:
        panels.append(("Effect of removal (%)", np.array(view.removal), view.matters_from, 2 * view.matters_from))
    for axes, (title, values, line, top) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.bar(numbers, values, 0.6, color=BLUE)
        axes.axhline(line, **NAIVE)
        axes.set(title=title, xlabel="Head")
        charts.position_ticks(axes.xaxis, numbers, 8)
        charts.few_ticks(axes.yaxis, 3)
        charts.from_zero(axes, top)
        note(axes, (numbers, "Head"), {"Value": values})
    return figure
