from functools import partial

from reportgen.analyses.attention.view import CrossMaps, View
from reportgen.figures import charts, maps
from reportgen.figures.style import new_panels
from reportgen.figures.values import ReportFigure
from reportgen.report.labels import Labels
from reportgen.report.report import Report


def drawings(view: View, report: Report) -> charts.Drawings:
    figures = charts.Drawings()
    for n, (_, shown) in enumerate(view.cross_maps, 1):
        if shown:
            figures[f"04-window-{n}"] = partial(maps.head_grid, shown.window, report.labels)
            figures[f"04-mean-{n}"] = partial(grand_mean, shown, report.labels)
    for drawn in view.drawn:
        figures[f"05-layer-{drawn.number}"] = partial(maps.head_grid, drawn.grid, report.labels)
    return figures


def grand_mean(view: CrossMaps, labels: Labels) -> ReportFigure:
    figure, (left, right) = new_panels(1.95, 2, small=view.window.flat)
    layer, mean = view.window.layer, view.mean
    charts.colour_bar(figure, maps.attention_map(left, labels, layer, mean, mean.max(), 6), left, maps.RELATIVE)
    left.set(title="All windows and heads", xlabel=labels.keys(layer)[1], ylabel=labels.rows(layer)[1])
    maps.row_profiles(figure, right, labels, view.chosen_rows)
    right.set_title("Chosen rows of that map")
    return figure
