import numpy as np

from reportgen.analyses.analysis import Absent
from reportgen.analyses.attention import Attention
from reportgen.analyses.attention_drift import AttentionDrift
from reportgen.analyses.audit import Audit
from reportgen.analyses.capture.compute import tensors
from reportgen.models.adapter import Captured
from reportgen.records import Array
from reportgen.stats.sampling import stratified

FEWEST_PERIODS, MOST_PERIODS = 12, 64
WINDOWS_A_PERIOD = 8
UNUSUAL, FURTHER, VISIBLE = 4, 0.2, 0.02  # beyond the usual distance: deviations, a share of it, and a distance


def compute(audit: Audit) -> AttentionDrift | Absent:
    backtest, studied = audit.backtest, audit.need(Attention).by_name()
    positions, local = backtest.timeline.positions(), backtest.local_positions()
    if not any(own.patterned_heads and own.uniform for own in studied.values()):
        return Absent("flat")
    if positions is None or local is None:
        return Absent("undated")
    count = min(MOST_PERIODS, len(positions) // WINDOWS_A_PERIOD, len(np.unique(positions)))
    if count < FEWEST_PERIODS:
        return Absent("too-few-windows")
    periods = np.array_split(np.argsort(positions, kind="stable"), count)
    if (distances := audit.attempt(None, True, lambda: _distances(audit, periods))) is None:
        return Absent("attention-failed")
    faithful = {name: list(studied[name].faithful_heads) for name in distances}
    return AttentionDrift(
        firsts=local[[rows[0] for rows in periods]],
        lasts=local[[rows[-1] for rows in periods]],
        dated=backtest.timeline.dated,
        mae=None if backtest.actual is None else np.array([backtest.window_mae[rows].mean() for rows in periods]),
        distances=distances,
        unusual={name: _unusual_runs(distances[name][heads].mean(axis=0)) for name, heads in faithful.items() if heads},
    )


def _distances(audit: Audit, periods: list[Array]) -> dict[str, Array]:
    """For the layers that have a pattern, from a sample of each period's windows."""
    studied, maps, rng = audit.need(Attention).by_name(), tensors(audit).maps, audit.experiment.rng("departures")
    roots = {
        n: np.sqrt(own.mean(), dtype="f4") for n, own in enumerate(maps) if studied[own.layer.name].patterned_heads
    }
    rows = np.concatenate([own[stratified(len(own), WINDOWS_A_PERIOD, rng)] for own in periods])

    def hellinger(captured: Captured, _: slice) -> list[Array]:
        overlaps = (np.einsum("whqk,hqk->whq", np.sqrt(captured.attention[n]), root) for n, root in roots.items())
        return [np.sqrt((1 - overlap).clip(0)).mean(axis=2) for overlap in overlaps]

    by_window = map(np.concatenate, zip(*audit.experiment.capture(rows, hellinger), strict=True))
    means = (distances.reshape(len(periods), WINDOWS_A_PERIOD, -1).mean(axis=1).T for distances in by_window)
    return {maps[n].layer.name: own for n, own in zip(roots, means, strict=True)}


def _unusual_runs(distances: Array) -> tuple[tuple[int, int], ...]:
    usual = np.median(distances)
    deviation = np.median(np.abs(distances - usual)) / 0.6745  # as of a normal distribution
    far = distances - usual > max(UNUSUAL * deviation, FURTHER * usual, VISIBLE)
    edges = np.flatnonzero(np.diff(far, prepend=False, append=False)).tolist()
    return tuple((first, stop - 1) for first, stop in zip(edges[::2], edges[1::2], strict=True))
