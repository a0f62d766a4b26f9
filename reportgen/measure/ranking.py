"""The drivers in order of their swaps' effect, for choosing which to look at more closely."""

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, is_between
from reportgen.plan.dials import Dial, make_dial
from reportgen.plan.plan import Plan

NEARLY = 0.5  # of the effect that matters, since these sizes are rough


class Ranking:
    def __init__(self, plan: Plan, forecasts: Forecasts, swaps: dict[Part, Shift]) -> None:
        self._plan, self._dials = plan, dict[str, Dial]()
        steps = np.unique(np.linspace(0, plan.horizon - 1, 8).astype(int))
        deviations = np.mean([plan.series.deviations(forecasts.point[:, step]) for step in steps], axis=0)[plan.rows]
        self.spreads = np.where(deviations > 0, deviations, np.inf)  # of each audited window's series, roughly
        overall = np.full_like(deviations, forecasts.point.std(axis=0).mean() or np.inf)
        self._sizes = {
            part: np.mean(forecasts.layout.explained(shift.size) / spreads[shift.rows])
            for part, shift in swaps.items()
            for spreads in [overall if is_between(plan, part) else self.spreads]
        }
        self.between = {name for name, members in plan.drivers.items() if is_between(plan, Part(members))}
        least = NEARLY * plan.config.thresholds.matters
        moving = [name for name in plan.drivers if self.size(name) > least]
        self.moving = sorted(moving, key=lambda name: (name in self.between, -self.size(name)))

    def size(self, driver: str) -> float:
        """Roughly its effect."""
        return self._size(*self._plan.drivers[driver])

    def dial(self, driver: str) -> Dial:
        if driver not in self._dials:
            self._dials[driver] = make_dial(self._plan, driver, max(self._plan.drivers[driver], key=self._size))
        return self._dials[driver]

    def _size(self, *members: str) -> float:
        return float(self._sizes.get(Part(members), 0))
