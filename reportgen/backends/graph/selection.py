"""Showing that a selection network's keys are one stream's features, by changing one feature at a time."""

import numpy as np

from reportgen.backends.graph.attention import Tap
from reportgen.backends.graph.trace import Trace
from reportgen.backends.graph.values import NO_INFLUENCE, find_values
from reportgen.results.common import Array, Inputs, Stream, record


@record
class Selection:
    tap: Tap
    stream: Stream
    keys: Array  # of each of the stream's features

    def by_feature(self, weights: Array) -> Array:
        """(windows, [time,] features)."""
        return self.tap.axes.maps(weights).mean(axis=(1, 2) if self.stream == "static" else 1)[..., self.keys]


def label_selection(trace: Trace, tap: Tap, sample: Inputs) -> Selection | None:
    """None unless each feature of one stream moves the value of one key, and each key has its feature."""
    streams = [stream for stream, given in sample.items() if given.shape[-1] == tap.keys]
    if not streams or not (values := find_values(trace, tap, sample)):
        return None
    before, found = values.by_key(sample), []
    for stream in streams:
        influence = np.zeros((tap.keys, tap.keys))
        for column in range(tap.keys):
            changed = sample[stream].copy()
            changed[..., column] = np.roll(changed[..., column], 1, axis=0)  # so that a category stays one
            influence[column] = np.abs(values.by_key(sample | {stream: changed}) - before).mean(axis=(0, 1))
        felt = influence > NO_INFLUENCE * influence.max()
        if (felt.sum(axis=0) == 1).all() and (felt.sum(axis=1) == 1).all():
            found.append(Selection(tap, stream, felt.argmax(axis=1)))
    return found[0] if len(found) == 1 else None
