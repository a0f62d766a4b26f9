"""How far swapping two drivers together differs from swapping each alone."""

from itertools import combinations

import numpy as np

from reportgen.measure.altered import forecasts_under
from reportgen.measure.forecasts import Forecasts
from reportgen.measure.swaps import Part, swap_edit
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe
from reportgen.results.common import Array, record

TRIALS = 128


@record
class Surpluses:
    rows: Array  # among the audited windows
    by_pair: dict[tuple[str, str], Array]  # (trials,) mean |surplus| over the steps


def measure_surpluses(plan: Plan, probe: Probe, forecasts: Forecasts, drivers: list[str]) -> Surpluses:
    """Both come from the same donor, so that they stay a combination that occurs."""
    swaps = plan.swaps.take(stratified(len(plan.rows), TRIALS, plan.rng("interactions")))
    edits = {
        names: edit
        for names in (*combinations(drivers, 1), *combinations(drivers, 2))
        if (edit := swap_edit(plan, Part(sum((plan.drivers[name] for name in names), ())), swaps))
    }
    if len(drivers) < 2 or not edits:
        return Surpluses(swaps.receivers, {})
    swapped = forecasts_under(plan, probe, list(edits.values()), swaps.receivers)
    moves = dict(zip(edits, swapped - forecasts.point[plan.rows[swaps.receivers]], strict=True))
    by_pair = {
        (a, b): np.abs(moves[a, b] - moves[a,] - moves[b,]).mean(axis=1)
        for a, b in combinations(drivers, 2)
        if (a,) in moves and (b,) in moves
    }
    return Surpluses(swaps.receivers, {pair: sizes for pair, sizes in by_pair.items() if np.isfinite(sizes).all()})
