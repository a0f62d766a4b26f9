"""Section 5."""

from functools import partial

from reportgen.figures import charts, maps
from reportgen.results import Results

MOST_LAYERS = 6


def plan(results: Results) -> charts.Plan:
    """Layers that are uniform by construction have nothing to draw."""
    live = [(n, studied) for n, studied in enumerate(results.hierarchy, 1) if not studied.layer.inert]
    strongest = sorted(live, key=lambda item: -item[1].uniform.shift.value)[:MOST_LAYERS]
    return {
        f"05-layer-{n}": partial(
            maps.head_grid, results, studied.layer, studied.example if studied.mean_hides_pattern else studied.mean
        )
        for n, studied in strongest
    }
