"""The values that a softmax weighs, key by key. What moves a key's value shows what the key stands for."""

from typing import Any

import numpy as np

from reportgen.backends.graph.attention import Tap
from reportgen.backends.graph.axes import Axes, find_axes
from reportgen.backends.graph.trace import Trace, rolled
from reportgen.results.common import Array, Inputs, record

NO_INFLUENCE = 1e-6  # of the strongest


@record
class Values:
    trace: Trace
    tensor: Any
    axes: Axes

    def by_key(self, inputs: Inputs) -> Array:
        """(windows, the rest, keys), for one full batch."""
        found = self.axes.by_window(self.trace.graph.run(self.tensor, self.trace.feeds(inputs)).astype("f4"))
        return found.reshape(len(found), -1, found.shape[-1])


def find_values(trace: Trace, tap: Tap, sample: Inputs) -> Values | None:
    """The keys' axis is the one whose first place is all that a weight on the first key picks up. Lengths coincide."""
    product, feeds = tap.products[0], trace.feeds(sample)
    seen = trace.graph.run(product.values, feeds)
    feeds |= {tap.weights.name: tap.axes.only(np.ones(tap.shape, "f4"), key=0)}
    for axis, size in enumerate(seen.shape):
        if size == tap.keys > 1:
            values = np.ones(seen.shape, "f4")
            np.moveaxis(values, axis, 0)[0] = 0
            if not trace.graph.run(product.mixed, feeds | {product.values.name: values}).any():
                moved = trace.graph.run(product.values, trace.feeds(rolled(sample)))
                axes = find_axes(seen, moved, axis, trace.batch, may_fold=True)
                return Values(trace, product.values, axes) if axes else None
    return None
