"""Section 6."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, maps
from reportgen.figures.style import BLUE, LINES, VERMILION, new_figure
from reportgen.views.heads import HeadsView
from reportgen.views.labels import Labels


def drawings(view: HeadsView | None, labels: Labels) -> charts.Drawings:
    return {"06-heads": partial(diversity, view, labels)} if view and view.layer.heads > 1 else {}


def diversity(view: HeadsView, labels: Labels) -> Figure:
    heads, layer, means = view.main.heads, view.layer, view.profiles
    numbers = np.arange(1, layer.heads + 1)
    figure = new_figure(3.2)
    (similarity, profiles), (entropy, removal) = figure.subplots(2, 2)

    image = charts.heatmap(similarity, heads.similarity, (numbers, ""), (numbers, ""), cmap="RdBu_r", vmin=-1, vmax=1)
    charts.colour_bar(figure, image, similarity, "Cosine")
    charts.mark_signs(similarity, heads.similarity, numbers, numbers, 1)
    similarity.set(title="Similarity", xlabel="Head", ylabel="Head")

    if layer.heads <= len(LINES):
        maps.profiles(profiles, labels, layer, {str(n): mean for n, mean in zip(numbers, means, strict=True)})
        charts.legend_below(figure, profiles, "Head:")
    else:
        keys = labels.keys(layer)
        image = charts.heatmap(profiles, means, keys, (numbers, ""), 4, vmin=0, vmax=max(maps.MIN_RANGE, means.max()))
        charts.colour_bar(figure, image, profiles, maps.RELATIVE)
        profiles.set(xlabel=keys[1], ylabel="Head")
    profiles.set_title("Where each head looks, on average")

    for axes, values, line, top, title, y_title in (
        (entropy, heads.entropy, view.flat_from, 1.05, "Evenness", "1 is perfectly even"),
        (removal, view.removal, view.matters_from, 2 * view.matters_from, "Effect of removal", "% of the spread"),
    ):
        if not len(values):
            axes.set_visible(False)
            continue
        axes.bar(numbers, values, 0.6, color=BLUE)
        axes.axhline(line, color=VERMILION, linestyle=":", linewidth=1.2)
        axes.set(title=title, xlabel="Head", ylabel=y_title)
        charts.position_ticks(axes.xaxis, numbers, 8)
        charts.few_ticks(axes.yaxis)
        charts.from_zero(axes, top)
    return figure
