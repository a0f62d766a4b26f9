"""Section 3: selection weights."""

from collections.abc import Iterator

import numpy as np

from reportgen.plan.plan import Plan
from reportgen.results.common import Array, Stream
from reportgen.results.selection import Selection, Weight


def summarise_selection(plan: Plan, captured: dict[Stream, Array]) -> Selection:
    def weights(drivers: dict[str, tuple[str, ...]]) -> Iterator[Weight]:
        for name, members in drivers.items():
            streams, columns = zip(*(plan.columns[member] for member in members), strict=True)
            if len(set(streams)) == 1 and (stream := streams[0]) in captured:
                own = captured[stream][:, list(columns)].sum(axis=1, dtype="f8")
                low, middle, high = np.percentile(own, [10, 50, 90]).tolist()
                even = len(members) / len(plan.windows.names[stream])
                yield Weight(name, stream, float(own.mean()), (low, middle, high), even)

    return Selection(tuple(weights({name: (name,) for name in plan.columns})), tuple(weights(plan.groups)))
