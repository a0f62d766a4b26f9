"""Response curves and interactions, as means over the windows."""

from dataclasses import replace

import numpy as np

from reportgen.measure.behaviour import Conduct, Sweep
from reportgen.measure.interactions import Surpluses
from reportgen.results.behaviour import Behaviour, Crossing, Interaction, Response, Rise
from reportgen.results.common import Array
from reportgen.results.effects import Effects
from reportgen.summarise.scope import Scope

MOST_LINES = 3


def summarise_behaviour(conduct: Conduct, effects: Effects, scope: Scope) -> Behaviour:
    order = [driver.name for driver in effects.drivers()]
    curves = sorted(conduct.curves, key=lambda curve: order.index(curve.positions[0].driver))
    interactions = _interactions(conduct.surpluses, scope) if conduct.surpluses else []
    crossing = conduct.crossings.get(interactions[0].pair) if interactions else None
    return Behaviour(
        tuple(map(_response, curves)), conduct.flags, tuple(interactions), _crossing(crossing) if crossing else None
    )


def _response(curve: Sweep) -> Response:
    (positions,), forecasts = curve.positions, curve.forecasts
    rise = None
    if positions.ordered:
        low, high = positions.usual_ends()
        rises = forecasts[high] - forecasts[low]
        rise = Rise(low, high, rises.mean(axis=0), rises.std(axis=0) / np.sqrt(max(len(rises) - 1, 1)))
    return Response(positions, forecasts.mean(axis=1), rise)


def _interactions(surpluses: Surpluses, scope: Scope) -> list[Interaction]:
    rows, found = surpluses.rows, []
    for pair, sizes in surpluses.by_pair.items():
        share = scope.sample_mean(scope.over_own_spread(sizes, rows), rows, floor=0) if scope.spread else None
        found.append(Interaction(pair, float(sizes.mean()), share))
    return sorted(found, key=lambda interaction: -(interaction.share.value if interaction.share else 0))


def _crossing(swept: Sweep) -> Crossing:
    across, along = swept.positions
    means: Array = swept.forecasts.mean(axis=(2, 3))
    lines = list(range(len(means)))
    if len(lines) > MOST_LINES:  # the two whose curves differ most in shape
        shapes = means - means.mean(axis=1, keepdims=True)
        gaps = np.abs(shapes[:, None] - shapes).mean(axis=2)
        lines = sorted({int(line) for line in np.unravel_index(gaps.argmax(), gaps.shape)})
    return Crossing(along, replace(across, values=across.values[lines], shares=None), means[lines])
