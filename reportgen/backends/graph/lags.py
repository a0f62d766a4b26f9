"""Showing that a layer's keys are past steps, by changing one step at a time and seeing which values move."""

import numpy as np

from reportgen.backends.graph.attention import Tap
from reportgen.backends.graph.trace import Trace
from reportgen.backends.graph.values import NO_INFLUENCE, Values, find_values
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array, Inputs

TRIED_WINDOWS = 4
OWN_SHARE = 0.5  # a recurrent state's own step must move it at least this much, relative to the step that moves it most


def find_lags(trace: Trace, tap: Tap, sample: Inputs) -> tuple[int, ...] | None:
    values = find_values(trace, tap, sample)
    steps = None if values is None else own_steps(_influence(values, tap.keys, sample))
    return None if steps is None else tuple((sample["dynamic"].shape[1] - steps).tolist())


def own_steps(influence: Array) -> Array | None:
    """From (steps, keys), the step that each key stands for: its strongest, or where a recurrence has got to."""
    felt = influence > NO_INFLUENCE * influence.max()
    if not felt.any(axis=0).all():
        return None
    newest, oldest = len(felt) - 1 - felt[::-1].argmax(axis=0), felt.argmax(axis=0)
    for steps in (influence.argmax(axis=0), newest, oldest):
        strides = set(np.diff(steps).tolist())
        shares = influence[steps, np.arange(len(steps))] / influence.max(axis=0)
        # A key that pools its step with one that has no key, as a strided convolution's does, is not one lag.
        keyless = np.setdiff1d(np.flatnonzero(felt.any(axis=1)), steps)
        if len(strides) == 1 and 0 not in strides and shares.mean() >= OWN_SHARE and (keyless < steps.min()).all():
            return np.asarray(steps)
    return None


def _influence(values: Values, keys: int, sample: Inputs) -> Array:
    """(steps, keys): how far each key's value moves when a step goes to the far end of the data's range."""
    past, batch = sample["dynamic"], values.trace.batch
    low, high = past.min(axis=(0, 1)), past.max(axis=(0, 1))
    influence = np.zeros((past.shape[1], keys))
    for row in np.unique(np.linspace(0, len(past) - 1, TRIED_WINDOWS).astype(int)):
        copies = {stream: np.repeat(given[[row]], batch, axis=0) for stream, given in sample.items()}
        before, far = values.by_key(copies), np.where(past[row] > (low + high) / 2, low, high)
        for steps in batch_places(past.shape[1], batch):
            changed, count = copies["dynamic"].copy(), steps.stop - steps.start
            changed[np.arange(count), np.arange(steps.start, steps.stop)] = far[steps]
            moved = np.abs(values.by_key(copies | {"dynamic": changed}) - before)[:count]
            influence[steps] += np.nan_to_num(moved, posinf=0).mean(axis=1)
    return influence
