"""Which way the forecast goes as an input rises."""

import numpy as np

from reportgen.measure.altered import forecasts_under
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Edit
from reportgen.results.common import Array, Stream

NUDGE = 0.5  # standard deviations each way


def measure_rises(plan: Plan, probe: Probe) -> dict[str, Array]:
    """By input with a declared direction, (audited windows, horizon): the forecast with it raised, less lowered."""
    names = [name for name in plan.config.direction if np.ptp(plan.values_of(name))]
    if not names:
        return {}
    edits = [_nudge(plan, name, sign) for name in names for sign in (1, -1)]
    levels = forecasts_under(plan, probe, edits, np.arange(len(plan.rows)))
    rises = dict(zip(names, levels[0::2] - levels[1::2], strict=True))
    return {name: rise for name, rise in rises.items() if np.isfinite(rise).all()}


def _nudge(plan: Plan, name: str, sign: int) -> Edit:
    """It stays within the values seen, and one with few values, such as a flag, goes to the next of them."""
    stream, column = plan.columns[name]
    values, levels = plan.values_of(name), plan.levels_of(name)
    deviations = values.std() if name in plan.between else plan.series.deviations(values)[plan.rows]
    sizes, lowest, highest = np.broadcast_to(sign * NUDGE * deviations, len(plan.rows)), values.min(), values.max()

    def overwrite(_: Stream, batch: Array, place: slice) -> None:
        own = batch[..., column]
        if levels is None:
            own[...] = (own.T + sizes[place]).T.clip(lowest, highest)
        else:
            own[...] = levels[(np.searchsorted(levels, own) + sign).clip(0, len(levels) - 1)]

    return Edit({stream: [column]}, overwrite)
