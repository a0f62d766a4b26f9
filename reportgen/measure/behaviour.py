"""Which way the leading drivers push the forecast, and together with what."""

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.interactions import Surpluses, measure_surpluses
from reportgen.measure.ranking import Ranking
from reportgen.measure.responses import Sweep, measure_flags, sweep
from reportgen.plan.dials import Dial
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.progress import Progress
from reportgen.results.behaviour import Flag
from reportgen.results.common import record
from reportgen.results.privacy import SEVERAL

LEADING = 6
MOST_CROSSED = 300  # settings of two dials together
STAGE = "Moving inputs"


@record
class Conduct:
    curves: list[Sweep]
    flags: dict[str, Flag]
    surpluses: Surpluses | None
    crossings: dict[tuple[str, str], Sweep]  # of the strongest pair that can be drawn


def measure_behaviour(plan: Plan, probe: Probe, forecasts: Forecasts, ranking: Ranking, progress: Progress) -> Conduct:
    if len(plan.rows) < SEVERAL and not plan.config.include_windows:
        return Conduct([], {}, None, {})
    progress(STAGE, 0)
    leading = ranking.moving[:LEADING]
    dials = {name: dial for name in leading if len((dial := ranking.dial(name)).positions.values) > 1}
    curves = [found for dial in dials.values() if (found := sweep(plan, probe, [dial]))]
    progress(STAGE, 0.5)
    surpluses = measure_surpluses(plan, probe, forecasts, [name for name in leading if name not in ranking.between])
    strengths = {pair: np.mean(sizes / ranking.spreads[surpluses.rows]) for pair, sizes in surpluses.by_pair.items()}
    crossings = {}
    for pair in sorted(strengths, key=lambda pair: -strengths[pair])[:1]:
        if set(pair) <= dials.keys() and strengths[pair] >= plan.config.thresholds.matters / 2:
            across, along = sorted((dials[name] for name in pair), key=_fitness_as_an_axis)
            two = [across.coarse(), along]
            if two[0].turns * along.turns <= MOST_CROSSED and (found := sweep(plan, probe, two)):
                crossings[pair] = found
    flags = measure_flags(plan, probe, forecasts)
    progress(STAGE, 1)
    return Conduct(curves, flags, surpluses, crossings)


def _fitness_as_an_axis(dial: Dial) -> tuple[bool, int]:
    return dial.positions.kind in ("number", "hour"), dial.turns
