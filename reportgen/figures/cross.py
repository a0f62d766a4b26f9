"""Section 4."""

from functools import partial

from matplotlib.figure import Figure

from reportgen.figures import charts, labels, maps
from reportgen.figures.style import new_figure
from reportgen.results import Results
from reportgen.results.attention import Attention

MOST_LAYERS = 3


def plan(results: Results) -> charts.Plan:
    figures = charts.Plan()
    for n, studied in enumerate(results.cross[:MOST_LAYERS], 1):
        if studied.entropy is not None:
            figures[f"04-window-{n}"] = partial(maps.head_grid, results, studied.layer, studied.example)
            figures[f"04-mean-{n}"] = partial(grand_mean, results, studied)
    return figures


def grand_mean(results: Results, studied: Attention) -> Figure:
    figure, layer, mean = new_figure(1.95), studied.layer, maps.relative(studied.layer, studied.mean.mean(axis=0))
    left, right = figure.subplots(1, 2)
    charts.colour_bar(figure, maps.attention_map(left, results, layer, mean, mean.max(), 6), left, maps.RELATIVE)
    left.set(
        title="All windows and heads", xlabel=labels.keys(results, layer)[1], ylabel=labels.rows(results, layer)[1]
    )
    maps.row_profiles(figure, right, results, layer, studied.mean, 4)
    right.set_title("Chosen rows of that map")
    return figure
