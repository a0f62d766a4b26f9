"""Response curves and interactions, as means over the windows."""

from dataclasses import replace

import numpy as np

from reportgen.measure.behaviour import Conduct
from reportgen.measure.interactions import Surpluses
from reportgen.measure.responses import Sweep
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
        tuple(_response(curve, effects, scope) for curve in curves),
        conduct.flags,
        tuple(interactions),
        _crossing(crossing, effects, scope) if crossing else None,
    )


def _centred(swept: Sweep, effects: Effects, scope: Scope) -> tuple[Array, Array]:
    """The mean forecast by step, and how each setting departs from it, weighted so that a plain mean is right.

    Each series counts in proportion to its own spread, or the largest would decide for all.
    """
    forecasts, settings = swept.forecasts, tuple(range(len(swept.positions)))
    middle = forecasts.mean(axis=settings)
    weights = swept.reached / swept.reached.mean(axis=0).clip(1e-9)
    moves = (forecasts - middle) * weights
    if scope.spread and not any(effects.named(own.driver).between for own in swept.positions):
        moves *= scope.spread * scope.over_own_spread(np.ones(len(swept.rows)), swept.rows)[:, None]
    return _level(middle, weights, swept.rows, scope), moves


def _level(middle: Array, weights: Array, rows: Array, scope: Scope) -> Array:
    """The mean by step. A sweep's few windows may be high or low by chance, as their untouched forecasts show."""
    untouched = scope.audited_forecasts[rows]
    level, usual = (np.mean(values * weights, axis=0) for values in (middle, untouched))
    variance = np.sum(weights * (untouched - usual) ** 2)
    slope = np.sum(weights * (middle - level) * (untouched - usual)) / variance if variance else 0
    return np.asarray(level + np.clip(slope, 0, 1) * (scope.audited_forecasts.mean(axis=0) - usual))


def _response(curve: Sweep, effects: Effects, scope: Scope) -> Response:
    (positions,), (level, moves) = curve.positions, _centred(curve, effects, scope)
    rise = None
    if positions.ordered:
        low, high = positions.usual_ends()
        by_step, counts = (moves[high] - moves[low]).mean(axis=0), curve.reached.sum(axis=0)
        scatter = ((moves[high] - moves[low]) * counts / len(curve.rows) - by_step) * curve.reached
        errors = np.sqrt(np.square(scatter).sum(axis=0) / (counts * (counts - 1)).clip(1))
        rise = Rise(low, high, by_step, np.where(counts > 1, errors, np.abs(by_step)))  # one window shows no sign
    return Response(positions, level + moves.mean(axis=1), rise)


def _interactions(surpluses: Surpluses, scope: Scope) -> list[Interaction]:
    rows, found = surpluses.rows, []
    for pair, sizes in surpluses.by_pair.items():
        share = scope.sample_mean(scope.over_own_spread(sizes, rows), rows, floor=0) if scope.spread else None
        found.append(Interaction(pair, float(sizes.mean()), share))
    return sorted(found, key=lambda interaction: -(interaction.share.value if interaction.share else 0))


def _crossing(swept: Sweep, effects: Effects, scope: Scope) -> Crossing:
    across, along = swept.positions
    level, moves = _centred(swept, effects, scope)
    means = level.mean() + moves.mean(axis=(2, 3))
    lines = list(range(len(means)))
    if len(lines) > MOST_LINES:  # the two whose curves differ most in shape
        shapes = means - means.mean(axis=1, keepdims=True)
        gaps = np.abs(shapes[:, None] - shapes).mean(axis=2)
        lines = sorted({int(line) for line in np.unravel_index(gaps.argmax(), gaps.shape)})
    return Crossing(along, replace(across, values=across.values[lines], shares=None), means[lines])
