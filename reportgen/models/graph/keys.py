"""What a softmax's keys stand for: past steps, or one stream's features.

One step or feature is changed at a time, to see which key's value moves.
"""

from typing import Any

import numpy as np

from reportgen.models.graph.attention import HookPoint
from reportgen.models.graph.axes import Axes, find_axes
from reportgen.models.graph.trace import Trace, rolled
from reportgen.records import Array, Inputs, Stream, record
from reportgen.stats.sampling import batch_places

NO_INFLUENCE = 1e-6  # as a share of the strongest
TRIED_WINDOWS = 4
OWN_SHARE = 0.5  # a recurrent state's own step must move it at least this much, relative to the step that moves it most


@record
class Values:
    trace: Trace
    tensor: Any
    axes: Axes

    def by_key(self, inputs: Inputs) -> Array:
        """The values for one full batch, as (windows, all other axes, keys)."""
        found = self.axes.by_window(self.trace.run(self.tensor, self.trace.feeds(inputs)).astype("f4"))
        return found.reshape(len(found), -1, found.shape[-1])


def find_values(trace: Trace, hook: HookPoint, sample: Inputs) -> Values | None:
    """Find the values' key axis: with weight only on the first key, zeroing its first place zeroes the product."""
    product = hook.products[0]
    feeds = trace.feeds(sample)
    seen = trace.run(product.values, feeds)
    feeds |= {hook.weights.name: hook.axes.only(np.ones(hook.shape, "f4"), key=0)}
    for axis, size in enumerate(seen.shape):
        if size == hook.keys > 1:
            values = np.ones(seen.shape, "f4")
            np.moveaxis(values, axis, 0)[0] = 0
            if not trace.run(product.mixed, feeds | {product.values.name: values}).any():
                moved = trace.run(product.values, trace.feeds(rolled(sample)))
                axes = find_axes(seen, moved, axis, trace.batch, may_fold=True)
                return Values(trace, product.values, axes) if axes else None
    return None


def find_lags(trace: Trace, hook: HookPoint, sample: Inputs) -> tuple[int, ...] | None:
    values = find_values(trace, hook, sample)
    steps = None if values is None else own_steps(_influence(values, hook.keys, sample))
    return None if steps is None else tuple((sample["dynamic"].shape[1] - steps).tolist())


def own_steps(influence: Array) -> Array | None:
    """From (steps, keys), the step that each key stands for: its strongest, or where a recurrence has got to."""
    felt = influence > NO_INFLUENCE * influence.max()
    if not felt.any(axis=0).all():
        return None
    newest = len(felt) - 1 - felt[::-1].argmax(axis=0)
    oldest = felt.argmax(axis=0)
    for steps in (influence.argmax(axis=0), newest, oldest):
        strides = set(np.diff(steps).tolist())
        shares = influence[steps, np.arange(len(steps))] / influence.max(axis=0)
        # A key that pools its step with one that has no key, as a strided convolution's does, is not one lag.
        keyless = np.setdiff1d(np.flatnonzero(felt.any(axis=1)), steps)
        if len(strides) == 1 and 0 not in strides and shares.mean() >= OWN_SHARE and (keyless < steps.min()).all():
            return np.asarray(steps)
    return None


def _influence(values: Values, keys: int, sample: Inputs) -> Array:
    """How far each key's value moves when a step goes to the far end of the data's range, as (steps, keys)."""
    past = sample["dynamic"]
    batch = values.trace.batch
    low, high = past.min(axis=(0, 1)), past.max(axis=(0, 1))
    influence = np.zeros((past.shape[1], keys))
    for row in np.unique(np.linspace(0, len(past) - 1, TRIED_WINDOWS).astype(int)):
        copies = {stream: np.repeat(given[[row]], batch, axis=0) for stream, given in sample.items()}
        before = values.by_key(copies)
        far = np.where(past[row] > (low + high) / 2, low, high)
        for steps in batch_places(past.shape[1], batch):
            changed = copies["dynamic"].copy()
            count = steps.stop - steps.start
            changed[np.arange(count), np.arange(steps.start, steps.stop)] = far[steps]
            moved = np.abs(values.by_key(copies | {"dynamic": changed}) - before)[:count]
            influence[steps] += np.nan_to_num(moved, posinf=0).mean(axis=1)
    return influence


@record
class Selection:
    hook: HookPoint
    stream: Stream
    keys: Array  # the key of each of the stream's features

    def by_feature(self, weights: Array) -> Array:
        """The selection weights as (windows, [time,] features)."""
        return self.hook.axes.maps(weights).mean(axis=(1, 2) if self.stream == "static" else 1)[..., self.keys]


def label_selection(trace: Trace, hook: HookPoint, sample: Inputs) -> Selection | None:
    """Pair the keys with one stream's features. None unless each feature moves exactly one key, and the reverse."""
    streams = [stream for stream, given in sample.items() if given.shape[-1] == hook.keys]
    if not streams or not (values := find_values(trace, hook, sample)):
        return None
    before = values.by_key(sample)
    found = []
    for stream in streams:
        influence = np.zeros((hook.keys, hook.keys))
        for column in range(hook.keys):
            changed = sample[stream].copy()
            changed[..., column] = np.roll(changed[..., column], 1, axis=0)  # so that a category stays one
            influence[column] = np.abs(values.by_key(sample | {stream: changed}) - before).mean(axis=(0, 1))
        felt = influence > NO_INFLUENCE * influence.max()
        if (felt.sum(axis=0) == 1).all() and (felt.sum(axis=1) == 1).all():
            found.append(Selection(hook, stream, felt.argmax(axis=1)))
    return found[0] if len(found) == 1 else None
