"""Section 6."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from reportgen.figures import charts, labels, maps
from reportgen.figures.style import BLUE, LINES, VERMILION, new_figure
from reportgen.results import Results
from reportgen.results.attention import Attention


def plan(results: Results) -> charts.Plan:
    main = results.main_attention
    return {"06-heads": partial(diversity, results, main)} if main and main.layer.heads > 1 else {}


def diversity(results: Results, main: Attention) -> Figure:
    heads, layer = next(h for h in results.heads if h.layer == main.layer.name), main.layer
    numbers, thresholds = np.arange(1, layer.heads + 1), results.config.thresholds
    figure = new_figure(3.2)
    (similarity, profiles), (entropy, removal) = figure.subplots(2, 2)

    image = charts.heatmap(similarity, heads.similarity, (numbers, ""), (numbers, ""), cmap="RdBu_r", vmin=-1, vmax=1)
    charts.colour_bar(figure, image, similarity, "Cosine")
    charts.mark_signs(similarity, heads.similarity, numbers, numbers, 1)
    similarity.set(title="Similarity", xlabel="Head", ylabel="Head")

    ratios = maps.relative(layer, main.mean)
    means = ratios.sum(axis=1) / (ratios > 0).sum(axis=1).clip(1) if layer.masked else ratios.mean(axis=1)
    if layer.heads <= len(LINES):
        maps.profiles(profiles, results, layer, {str(n): mean for n, mean in zip(numbers, means, strict=True)})
        charts.legend_below(figure, profiles, "Head:")
    else:
        keys = labels.keys(results, layer)
        image = charts.heatmap(profiles, means, keys, (numbers, ""), 4, vmin=0, vmax=max(maps.MIN_RANGE, means.max()))
        charts.colour_bar(figure, image, profiles, maps.RELATIVE)
        profiles.set(xlabel=keys[1], ylabel="Head")
    profiles.set_title("Where each head looks, on average")

    limit = thresholds.matters * results.effects.spread
    for axes, values, line, top, title, y_title in (
        (entropy, heads.entropy, thresholds.flat_entropy, 1.05, "Evenness", "1 is perfectly even"),
        (removal, [e.shift.value for e in heads.removal], limit, 2 * limit, "Effect of removal", labels.unit(results)),
    ):
        axes.bar(numbers, values, 0.6, color=BLUE)
        axes.axhline(line, color=VERMILION, linestyle=":", linewidth=1.2)
        axes.set(title=title, xlabel="Head", ylabel=y_title)
        charts.position_ticks(axes.xaxis, numbers, 8)
        charts.few_ticks(axes.yaxis)
        charts.from_zero(axes, top)
    return figure
