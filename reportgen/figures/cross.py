"""Section 4."""

from functools import partial

from reportgen.figures import charts, maps
from reportgen.figures.sheets import Plate
from reportgen.figures.style import new_figure
from reportgen.views.cross import CrossMaps, CrossView
from reportgen.views.labels import Labels


def drawings(view: CrossView, labels: Labels) -> charts.Drawings:
    figures = charts.Drawings()
    for n, (_, shown) in enumerate(view.shown, 1):
        if shown:
            figures[f"04-window-{n}"] = partial(maps.head_grid, shown.window, labels)
            figures[f"04-mean-{n}"] = partial(grand_mean, shown, labels)
    return figures


def grand_mean(view: CrossMaps, labels: Labels) -> Plate:
    figure, layer, mean = new_figure(1.95, small=view.window.flat), view.window.layer, view.mean
    left, right = figure.subplots(1, 2)
    charts.colour_bar(figure, maps.attention_map(left, labels, layer, mean, mean.max(), 6), left, maps.RELATIVE)
    left.set(title="All windows and heads", xlabel=labels.keys(layer)[1], ylabel=labels.rows(layer)[1])
    maps.row_profiles(figure, right, labels, view.chosen_rows)
    right.set_title("Chosen rows of that map")
    return figure
