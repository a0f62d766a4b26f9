from functools import partial

import numpy as np

from reportgen.analyses.heads.view import View
from reportgen.figures import charts, maps
from reportgen.figures.style import BLUE, LINES, NAIVE, SIGNED, new_figure, new_panels
from reportgen.figures.values import ReportFigure, keep_values
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    if view.main.layer.heads == 1:
        return {}
    limits = report.config.thresholds
    return {"06-heads": partial(diversity, view, report.labels), "06-removal": partial(need, view, limits)}


def diversity(view: View, labels: Labels) -> ReportFigure:
    heads, layer, means = view.main.measured, view.main.layer, view.profiles
    numbers = np.arange(1, layer.heads + 1)
    figure, (similarity, profiles) = new_panels(1.8, 2, width_ratios=[2, 3], small=view.flat)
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
        maps.name_ticks(profiles.xaxis, labels.key_ticks(layer), 12)
        profiles.set(xlabel=keys[1], ylabel="Head")
    profiles.set_title("Where each head looks, on average")
    return figure


def need(view: View, limits: dict[str, float]) -> ReportFigure:
    figure, numbers = new_figure(1.15), np.arange(1, view.main.layer.heads + 1)
    panels = [("Evenness (1 is perfectly even)", view.entropy, limits["flat_entropy"], 1.05)]
    if view.percent_effects:
        matters = 100 * limits["matters"]
        panels.append(("Effect of removal (%)", np.array(view.percent_effects), matters, 2 * matters))
    for axes, (title, values, line, top) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        axes.bar(numbers, values, 0.6, color=BLUE)
        axes.axhline(line, **NAIVE)
        axes.set(title=title, xlabel="Head")
        charts.position_ticks(axes.xaxis, numbers, 8)
        charts.few_ticks(axes.yaxis, 3)
        charts.from_zero(axes, top)
        keep_values(axes, (numbers, "Head"), {"Value": values})
    return figure
