"""Section 10: how the forecast responds as one feature moves across its usual range."""

import numpy as np

from reportgen.analysis.study import Study
from reportgen.probe import Edit
from reportgen.results.common import Array, Stream
from reportgen.results.effects import Effects
from reportgen.results.integrated import Response
from reportgen.sampling import stratified

CURVES = 4
POINTS = 7
WINDOWS = 128


def measure_responses(study: Study, effects: Effects) -> tuple[Response, ...]:
    """Groups get no curve: moving one member of a one-hot or sin/cos pair makes inputs that cannot occur."""
    candidates = (d.name for d in effects.drivers() if not d.members and d.tier in ("high", "moderate"))
    grids = dict([(name, grid) for name in candidates if len(grid := _grid(study, name)) > 1][:CURVES])
    if not grids:
        return ()
    rows = stratified(len(study.rows), WINDOWS, study.rng("responses"))
    edits = [_set_level(*study.columns[name], level) for name, grid in grids.items() for level in grid]
    change = sum(batch.sum(axis=1, dtype="f8") for _, batch in study.probe.vary(study.audited, rows, edits))
    forecasts = study.forecast[study.rows[rows]].mean(axis=0) + study.scale * change / len(rows)
    curves = np.split(forecasts, np.cumsum([len(grid) for grid in grids.values()])[:-1])
    return tuple(
        Response(name, study.config.units_of(name).real(grid), curve)
        for (name, grid), curve in zip(grids.items(), curves, strict=True)
    )


def _grid(study: Study, name: str) -> Array:
    stream, column = study.columns[name]
    values = study.audited[stream][..., column].astype("f8")
    if len(levels := np.unique(values)) <= POINTS:
        return levels[:0] if stream == "dynamic" else levels  # a past of flags cannot be shifted
    return np.unique(
        np.quantile(values.mean(axis=1) if stream == "dynamic" else values, np.linspace(0.05, 0.95, POINTS))
    )


def _set_level(stream: Stream, column: int, level: float) -> Edit:
    def apply(_: Stream, batch: Array, place: slice) -> None:
        values = batch[..., column]
        # The past keeps its shape and moves as a whole: a flat past is one the model has never seen.
        values[...] = values - values.mean(axis=1, keepdims=True) + level if stream == "dynamic" else level

    return Edit({stream: [column]}, apply)
