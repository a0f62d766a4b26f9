"""Section 3: selection weights."""

import numpy as np

from reportgen.plan.plan import Plan
from reportgen.results.common import Array, Stream
from reportgen.results.selection import Selection, Weight


def summarise_selection(plan: Plan, captured: dict[Stream, Array]) -> Selection:
    weights = []
    for stream, names in plan.windows.names.items():
        if stream in captured:
            means = captured[stream].mean(axis=0, dtype="f8").tolist()
            percentiles = np.percentile(captured[stream], [10, 50, 90], axis=0).T.tolist()
            for name, mean, (low, middle, high) in zip(names, means, percentiles, strict=True):
                weights.append(Weight(name, stream, mean, (low, middle, high), 1 / len(names)))
    return Selection(tuple(weights))
