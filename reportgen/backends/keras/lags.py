"""Showing that a layer's keys are past steps, by changing one step at a time and seeing which values move."""

import numpy as np

from reportgen.backends.keras.attention import AttentionTap
from reportgen.backends.keras.trace import Trace
from reportgen.probe.capabilities import batch_places
from reportgen.results.common import Array, Inputs

TRIED_WINDOWS = 4
NO_INFLUENCE = 1e-6  # of the strongest
OWN_SHARE = 0.5  # a recurrent state's own step must move it at least this much, relative to the step that moves it most


def find_lags(trace: Trace, tap: AttentionTap, sample: Inputs) -> tuple[int, ...] | None:
    axis = _key_axis_of_values(trace, tap, sample)
    steps = None if axis is None else own_steps(_influence(trace, tap, sample, axis))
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


def _key_axis_of_values(trace: Trace, tap: AttentionTap, sample: Inputs) -> int | None:
    """The axis whose first place is all that a weight on the first key picks up. Lengths alone can coincide."""
    product, feeds, keys = tap.products[0], trace.feeds(sample), tap.keys
    shape = trace.graph.run(product.values, feeds).shape
    feeds |= {tap.weights.name: tap.axes.only(np.ones(tap.shape, "f4"), key=0)}
    for axis in range(1, len(shape)):
        if shape[axis] == keys > 1 and shape[0] == tap.shape[0]:
            values = np.ones(shape, "f4")
            np.moveaxis(values, axis, 0)[0] = 0
            if not trace.graph.run(product.mixed, feeds | {product.values.name: values}).any():
                return axis
    return None


def _influence(trace: Trace, tap: AttentionTap, sample: Inputs, axis: int) -> Array:
    """(steps, keys): how far each key's value moves when a step goes to the far end of the data's range."""

    def values(inputs: Inputs) -> Array:
        found = trace.graph.run(tap.products[0].values, trace.feeds(inputs)).astype("f4")
        return np.moveaxis(tap.axes.by_window(found), axis + 1, 1).reshape(trace.batch, tap.keys, -1)

    past = sample["dynamic"]
    low, high = past.min(axis=(0, 1)), past.max(axis=(0, 1))
    influence = np.zeros((past.shape[1], tap.keys))
    for row in np.unique(np.linspace(0, len(past) - 1, TRIED_WINDOWS).astype(int)):
        copies = {stream: np.repeat(given[[row]], trace.batch, axis=0) for stream, given in sample.items()}
        before, far = values(copies), np.where(past[row] > (low + high) / 2, low, high)
        for steps in batch_places(past.shape[1], trace.batch):
            changed, count = copies["dynamic"].copy(), steps.stop - steps.start
            changed[np.arange(count), np.arange(steps.start, steps.stop)] = far[steps]
            moved = np.abs(values(copies | {"dynamic": changed}) - before)[:count]
            influence[steps] += np.nan_to_num(moved, posinf=0).mean(axis=2)
    return influence
