"""The values that attention weighs, and how far each key's moves when the inputs change."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from reportgen.models.graph.attention import HookPoint
from reportgen.models.graph.axes import Axes, find_axes
from reportgen.models.graph.trace import Trace, by_name, rolled
from reportgen.records import Array, Inputs, record
from reportgen.stats.sampling import batch_places

Change = Callable[[Inputs, Array, Array], None]
"""Takes copies of one window, some of their places, and the number of the change to make in each."""


@record
class Values:
    tensor: Any
    axes: Axes

    def by_key(self, found: Array) -> Array:
        """As (windows, all other axes, keys)."""
        found = self.axes.by_window(found.astype("f4", copy=False))
        return found.reshape(len(found), -1, found.shape[-1])


def find_values(trace: Trace, hook: HookPoint, sample: Inputs) -> Values | None:
    """Find the values' key axis: with weight only on the first key, zeroing its first place zeroes the product."""
    product = hook.products[0]
    feeds = trace.feeds(sample)
    seen = trace.run(product.values, feeds)
    feeds |= {hook.weights.name: hook.axes.edited(np.ones(hook.shape, "f4"), np.arange(hook.keys) == 0)}
    for axis, size in enumerate(seen.shape):
        if size == hook.keys > 1:
            values = np.ones(seen.shape, "f4")
            np.moveaxis(values, axis, 0)[0] = 0
            if not trace.run(product.mixed, feeds | {product.values.name: values}).any():
                axes = find_axes(seen, trace.run(product.values, trace.feeds(rolled(sample))), axis, trace.batch)
                return Values(product.values, axes) if axes else None
    return None


def copies_of(window: Inputs, count: int) -> Inputs:
    return {stream: np.repeat(given, count, axis=0) for stream, given in window.items()}


@record
class Probe:
    """Deep in a stack every key has read every other. With the `held` attention's outputs kept as they were, a change
    reaches a key only along its own residual stream, which shows what the key began as.
    """

    trace: Trace
    values: Sequence[Values]
    held: Sequence[HookPoint]

    def influence(self, window: Inputs, count: int, change: Change) -> list[Array]:
        """For each of the values, (changes, keys): how far each key's moves under each change to that one window."""
        return [np.concatenate(parts) for parts in zip(*self._batches(window, count, change), strict=True)]

    def _batches(self, window: Inputs, count: int, change: Change) -> Iterator[list[Array]]:
        trace, tensors = self.trace, [own.tensor for own in self.values]
        mixed = by_name(product.mixed for hook in self.held for product in hook.products)
        before, held = trace.run((tensors, mixed), trace.feeds(copies_of(window, trace.batch)))
        for place in batch_places(count, trace.batch):
            changed, numbers = copies_of(window, trace.batch), np.arange(place.start, place.stop)
            change(changed, np.arange(len(numbers)), numbers)
            after = trace.run(tensors, trace.feeds(changed) | held)
            yield [
                np.nan_to_num(np.abs(own.by_key(new - old))[: len(numbers)], posinf=0).mean(axis=1)
                for own, new, old in zip(self.values, after, before, strict=True)
            ]
