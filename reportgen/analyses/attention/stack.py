"""Where a stack of layers looks in time as a whole, beside where changing the past moves the forecast."""

from itertools import pairwise

import numpy as np

from reportgen.analyses.attention import LayerAttention, Stack
from reportgen.analyses.attention.cells import KeyCells, replacing
from reportgen.analyses.audit import Audit
from reportgen.experiment.interventions import measure_changes
from reportgen.records import Array

MOST_STRETCHES, FEWEST_STRETCHES = 24, 3


def whole_stack(audit: Audit, layers: list[LayerAttention]) -> Stack | None:
    """Each head counts as far as its output moves the forecast."""
    lookback = audit.backtest.lookback
    in_time = [own for own in layers if own.layer.spans and own.layer.role == "other" and own.heads_patched]
    weights = [np.array([effect.change.value for effect in own.heads_patched]) for own in in_time]
    if len(in_time) < 2 or not any(own.any() for own in weights):
        return None
    seen, even = np.sum([_by_lag(*pair, lookback) for pair in zip(in_time, weights, strict=True)], axis=0)
    # Padding and overlap give some lags more keys, which would pass for a preference.
    total = np.divide(seen, even, out=np.zeros(lookback), where=even > 0)
    edges = _edges(in_time, lookback)
    if len(stretches := [(high, low + 1) for low, high in pairwise(edges.tolist())]) < FEWEST_STRETCHES:
        return None
    cells, trials = KeyCells(audit.covariates, stretches), audit.experiment.within_series.take(slice(len(audit.sample)))
    edits = [replacing(cells, np.full((len(trials.donors), 1), n), trials.donors) for n in range(len(stretches))]
    changes = measure_changes(audit.experiment, trials, edits, "Changing the past")
    effects = np.array([audit.sample.spreads.shares(change.size).mean() for change in changes])
    if not effects.sum() > 0:
        return None
    return Stack(edges, np.add.reduceat(total, edges[:-1]) / total.sum(), effects / effects.sum(), len(in_time))


def _by_lag(studied: LayerAttention, by_head: Array, lookback: int) -> Array:
    """(2, lags), newest first: its weight, and that of even attention. A key's is spread over its span."""
    assert studied.layer.spans
    shares = np.zeros((studied.layer.keys, lookback))
    for key, span in enumerate(studied.layer.spans):
        if span and span[1] > 0:
            shares[key, span[1] - 1 : span[0]] = 1 / (span[0] - span[1] + 1)
    by_key = by_head @ studied.mean.mean(axis=1, dtype="f8")
    return np.array([by_key @ shares, by_head.sum() * shares.mean(axis=0)])


def _edges(layers: list[LayerAttention], lookback: int) -> Array:
    """Those of the keys, so that no patch is cut, thinned if they are many."""
    newest = [span[1] - 1 for own in layers for span in own.layer.spans or () if span and span[1] > 0]
    edges = np.unique([0, *newest])
    return np.append(edges[:: int(np.ceil(len(edges) / MOST_STRETCHES))], lookback)
