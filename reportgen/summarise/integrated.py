"""Section 10: integrated gradients, and single forecasts taken apart."""

import numpy as np

from reportgen.measure.integrated import Breakdown, reference_input
from reportgen.measure.measurements import Measurements
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.effects import Effects
from reportgen.results.integrated import Integrated, Waterfall
from reportgen.summarise.saliency import measurable_past
from reportgen.summarise.scope import Scope


def summarise_integrated(plan: Plan, measured: Measurements, effects: Effects, scope: Scope) -> Integrated:
    found, reference = measured.attributions, reference_input(plan)
    if found is None or measured.slopes is None:
        return Integrated(reference, (None,) * len(plan.features), None, None, None, 0.0, ())
    measurable = measured.slopes.measurable
    return Integrated(
        reference=reference,
        features=scope.pair_means(found.by_pair, measurable),
        past=measurable_past(plan, found.past, measurable),
        median_error=float(np.median(found.errors)),
        worst_error=float(found.errors.max()),
        gradients_per_pair=found.gradients_taken / len(plan.pairs),
        waterfalls=tuple(_waterfall(plan, n, one, measurable, effects) for n, one in enumerate(found.examples)),
        groups=scope.group_means(found.by_pair, measurable),
    )


def _waterfall(plan: Plan, example: int, breakdown: Breakdown, measurable: Array, effects: Effects) -> Waterfall:
    own = {
        name: float(part) for name, part, known in zip(plan.columns, breakdown.parts, measurable, strict=True) if known
    }
    parts = {
        driver.name: sum(own[name] for name in names)
        for driver in effects.drivers()
        if (names := [name for name in driver.members or (driver.name,) if name in own])
    }
    return Waterfall(example, breakdown.step + 1, breakdown.start, breakdown.forecast, parts)
