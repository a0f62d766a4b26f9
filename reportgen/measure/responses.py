"""Section 10: how the forecast responds as one feature moves across its usual range."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from reportgen.measure.shifts import Vary, with_edits
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Edit
from reportgen.results.common import Array, Stream
from reportgen.results.integrated import Response

CURVES = 4
POINTS = 7
WINDOWS = 128


def measure_responses(plan: Plan, probe: Probe, candidates: Iterable[str]) -> tuple[Response, ...]:
    """For the first of the candidate features that can be moved."""
    grids = dict(islice(((name, grid) for name in candidates if len(grid := _grid(plan, name)) > 1), CURVES))
    if not grids:
        return ()
    rows = stratified(len(plan.rows), WINDOWS, plan.rng("responses"))
    edits = [_set_level(*plan.columns[name], level) for name, grid in grids.items() for level in grid]
    means = forecasts_under(plan, probe, edits, rows).mean(axis=1)
    curves = np.split(means, np.cumsum([len(grid) for grid in grids.values()])[:-1])
    return tuple(
        Response(name, plan.config.units_of(name).real(grid), curve)
        for (name, grid), curve in zip(grids.items(), curves, strict=True)
    )


def forecasts_under(plan: Plan, probe: Probe, edits: list[Edit], rows: Array) -> Array:
    """(edits, windows, horizon): the explained forecast of some audited windows, in real units."""

    def run(vary: Vary) -> Array:
        found = np.empty((len(edits), len(rows), plan.horizon))

        def work(place: slice) -> None:
            for n, forecast in vary(plan.pick(rows[place]), place)[1]:
                found[n, place] = plan.scale.real(probe.layout.explained(forecast), plan.rows[rows[place]])

        list(probe.in_batches(work, len(rows)))
        return found

    return with_edits(probe, edits, run)


def _grid(plan: Plan, name: str) -> Array:
    stream, column = plan.columns[name]
    values = plan.audited[stream][..., column].astype("f8")
    if name not in plan.between and 2 * plan.features[list(plan.columns).index(name)].deviation < values.std():
        return np.empty(0)  # it differs mostly between series, so a curve would show their sizes
    if len(levels := np.unique(values)) <= POINTS:
        return levels[:0] if stream == "dynamic" else levels  # a past of flags cannot be shifted
    return np.unique(
        np.quantile(values.mean(axis=1) if stream == "dynamic" else values, np.linspace(0.05, 0.95, POINTS))
    )


def _set_level(stream: Stream, column: int, level: float) -> Edit:
    def overwrite(_: Stream, batch: Array, place: slice) -> None:
        values = batch[..., column]
        # The past keeps its shape and moves as a whole: a flat past is one the model has never seen.
        values[...] = values - values.mean(axis=1, keepdims=True) + level if stream == "dynamic" else level

    return Edit({stream: [column]}, overwrite)
