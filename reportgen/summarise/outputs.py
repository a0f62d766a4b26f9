"""The range's width and the other outputs, from the forward passes that the swaps already made."""

from collections.abc import Callable

import numpy as np

from reportgen.measure.forecasts import Forecasts
from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, is_between
from reportgen.plan.plan import Plan
from reportgen.results.common import Array
from reportgen.results.outputs import Output, Push, Range
from reportgen.summarise.scope import Spreads

MOST_DRIVERS = 20
FEWEST_APART = 8  # windows that do not overlap
ROUNDING = 1e-5  # of the forecasts' size


def summarise_range(plan: Plan, own: Forecasts, swaps: dict[Part, Shift]) -> Range | None:
    if not (levels := own.layout.quantiles):
        return None
    pinball = None if plan.actual is None else float(own.pinball(plan.actual).mean())
    if len(levels) < 2:
        return Range(None, None, pinball, ())
    width = own.layout.width(own.quantiles)
    narrow, wide = np.quantile(width.mean(axis=1), [0.1, 0.9]).tolist()
    # A width that is the same everywhere still differs in its last digits, of which no share means anything.
    spreads = Spreads(plan, width, ROUNDING * np.abs(own.quantiles).mean())
    return Range(width.mean(axis=0), (narrow, wide), pinball, _pushes(plan, swaps, lambda s: s.widening, spreads))


def summarise_outputs(plan: Plan, own: Forecasts, swaps: dict[Part, Shift]) -> tuple[Output, ...]:
    return tuple(_output(plan, own, swaps, output) for output in range(own.layout.outputs))


def _output(plan: Plan, own: Forecasts, swaps: dict[Part, Shift], output: int) -> Output:
    quantile = own.layout.quantile_index
    point, actual = own.of_output(output), plan.scale.actual(output)
    drivers = _pushes(plan, swaps, lambda shift: shift.size[:, quantile, output], Spreads(plan, point))
    if actual is None:
        return Output(None, None, None, drivers)
    # A short series' own median would have seen too much of the answer.
    long, overall = plan.series.sizes >= FEWEST_APART * plan.timeline.reach, np.median(actual)
    medians = np.array([np.median(actual[plan.series.rows(n)]) if own else overall for n, own in enumerate(long)])
    constant = np.abs(actual - medians[plan.series.codes, None]).mean()
    return Output(float(np.abs(point - actual).mean()), float((point - actual).mean()), float(constant), drivers)


def _pushes(
    plan: Plan, swaps: dict[Part, Shift], sizes: Callable[[Shift], Array], spreads: Spreads
) -> tuple[Push, ...]:
    pushes = []
    for name, members in plan.drivers.items():
        if shift := swaps.get(Part(members)):
            between = is_between(plan, Part(members))
            shares = spreads.over_own(sizes(shift), shift.rows, between=between)
            share = float(shares.mean()) if (spreads.between if between else spreads.within) else None
            pushes.append(Push(name, float(sizes(shift).mean()), share, between))
    pushes.sort(key=lambda push: (push.between, -(push.share or 0), -push.effect))
    return tuple(pushes[:MOST_DRIVERS])
