"""Section 5."""

from functools import partial

from reportgen.figures import charts, maps
from reportgen.views.hierarchy import HierarchyView
from reportgen.views.labels import Labels


def drawings(view: HierarchyView, labels: Labels) -> charts.Drawings:
    return {f"05-layer-{drawn.number}": partial(maps.head_grid, drawn.grid, labels) for drawn in view.drawn}
