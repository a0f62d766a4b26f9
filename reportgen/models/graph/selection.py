"""Which feature each weight of a selection network belongs to."""

import numpy as np

from reportgen.models.graph.attention import HookPoint
from reportgen.models.graph.keys import NO_INFLUENCE
from reportgen.models.graph.trace import Trace
from reportgen.models.graph.values import Values, find_values
from reportgen.records import Array, Inputs, Stream, record


@record
class Selection:
    hook: HookPoint
    stream: Stream
    keys: Array  # the key of each of the stream's features

    def by_feature(self, weights: Array) -> Array:
        """The selection weights as (windows, [time,] features)."""
        return self.hook.axes.grid(weights).mean(axis=(1, 2, 3) if self.stream == "static" else (1, 2))[..., self.keys]


def label_selection(trace: Trace, hook: HookPoint, sample: Inputs) -> Selection | None:
    """Pair the keys with one stream's features. None unless each feature moves exactly one key, and the reverse."""
    streams = [stream for stream, given in sample.items() if given.shape[-1] == hook.keys]
    if not streams or not (values := find_values(trace, hook, sample)):
        return None
    before = _by_key(trace, values, sample)
    found = []
    for stream in streams:
        influence = np.zeros((hook.keys, hook.keys))
        for column in range(hook.keys):
            changed = sample[stream].copy()
            changed[..., column] = np.roll(changed[..., column], 1, axis=0)  # so that a category stays one
            influence[column] = np.abs(_by_key(trace, values, sample | {stream: changed}) - before).mean(axis=(0, 1))
        felt = influence > NO_INFLUENCE * influence.max()
        if (felt.sum(axis=0) == 1).all() and (felt.sum(axis=1) == 1).all():
            found.append(Selection(hook, stream, felt.argmax(axis=1)))
    return found[0] if len(found) == 1 else None


def _by_key(trace: Trace, values: Values, inputs: Inputs) -> Array:
    return values.by_key(trace.run(values.tensor, trace.feeds(inputs)))
