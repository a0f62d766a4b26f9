"""The explained forecast of windows whose inputs were altered, in real units."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.measure.shifts import Vary, with_edits
from reportgen.plan.plan import CHUNK_CELLS, Plan
from reportgen.probe.capabilities import Probe, batch_places
from reportgen.probe.changes import Edit
from reportgen.results.common import Array, Inputs


def forecasts_under(plan: Plan, probe: Probe, edits: Sequence[Edit], rows: Array) -> Array:
    """(edits, windows, horizon), for edits that each suit all those audited windows."""

    def run(vary: Vary) -> Array:
        found = np.empty((len(edits), len(rows), plan.horizon))

        def work(place: slice) -> None:
            for n, forecast in vary(plan.pick(rows[place]), place)[1]:
                found[n, place] = plan.scale.real(probe.layout.explained(forecast), plan.rows[rows[place]])

        list(probe.in_batches(work, len(rows)))
        return found

    return with_edits(probe, edits, run)


def forecast_altered(plan: Plan, probe: Probe, rows: Array, alter: Callable[[Inputs, slice], None]) -> Array:
    """(trials, horizon), for trials that each alter a usable window in their own way.

    `alter` changes, in place, the inputs of the trials at a place among `rows`.
    """
    found = np.empty((len(rows), plan.horizon))
    for place in batch_places(len(rows), probe.batch * max(CHUNK_CELLS // (plan.cells * probe.batch), 2)):
        inputs = plan.windows.take(rows[place])
        alter(inputs, place)
        found[place] = plan.scale.real(probe.layout.explained(probe.forecast(inputs)), rows[place])
    return found
