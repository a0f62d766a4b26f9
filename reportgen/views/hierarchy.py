"""Section 5."""

import numpy as np

from reportgen.results import Results
from reportgen.results.common import record
from reportgen.views.attention import HeadGrid, LayerView, head_grid, layer_view, single_window, uniform_size

MOST_LAYERS = 6


@record
class DrawnLayer:
    number: int  # among the section's layers, from 1
    view: LayerView
    grid: HeadGrid
    of_one_window: bool
    least_even_head: int  # from 1
    least_evenness: float


@record
class HierarchyView:
    layers: list[LayerView]
    count: int
    active: list[str]  # layers for which it matters where they look
    tested: bool
    strongest: LayerView | None
    drawn: list[DrawnLayer]
    roles: set[str]
    any_symmetry: bool
    any_mask: bool


def hierarchy_view(results: Results) -> HierarchyView:
    layers = [layer_view(results, studied) for studied in results.hierarchy]
    # Layers that are uniform by construction have nothing to draw.
    live = sorted((view for view in layers if not view.layer.inert), key=uniform_size, reverse=True)[:MOST_LAYERS]
    return HierarchyView(
        layers=layers,
        count=len(layers),
        active=[view.layer.name for view in layers if view.matters == "pass"],
        tested=any(view.matters != "skipped" for view in layers),
        strongest=max(layers, key=uniform_size, default=None),
        drawn=[_drawn(results, number, view) for number, view in enumerate(layers, 1) if view in live],
        roles={view.layer.role for view in layers},
        any_symmetry=any(view.studied.symmetry is not None for view in layers),
        any_mask=any(view.layer.masked for view in layers),
    )


def _drawn(results: Results, number: int, view: LayerView) -> DrawnLayer:
    studied, single = view.studied, single_window(results, view.studied) if view.flags.mean_hides_pattern else None
    by_head = np.nan_to_num(results.heads_of(view.layer.name).entropy, nan=1)
    grid = head_grid(results, view.layer, studied.mean if single is None else single)
    return DrawnLayer(number, view, grid, single is not None, int(by_head.argmin()) + 1, float(by_head.min()))
