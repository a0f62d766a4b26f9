"""Running one batch under many changes, computing again only what each change can reach.

Encoding the past is most of a forecast's work. A change elsewhere reuses all of it, and a change to a few past
features reuses the other features' encodings.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.model.tracing import Trace
from reportgen.probe import Edit, Gate
from reportgen.results.common import Array

Feeds = dict[str, Array]


class Interventions:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._run, self._past = trace, trace.graph.run, trace.inputs["dynamic"]
        later = [tensor for stream, tensor in trace.inputs.items() if stream != "dynamic"]
        later += [tap.gates for tap in trace.taps.attention if tap.site.role != "encoder"]
        self._encoded_past = {tensor.name: tensor for tensor in trace.graph.frontier(trace.forecast, self._past, later)}
        # Only where a selection network gets the data untouched is its column n known to depend on feature n alone.
        self._encodings = {
            tap.encodings.name: tap.encodings
            for tap in trace.taps.streams
            if tap.received is self._past and tap.encodings is not None
        }

    def run(self, feeds: Feeds, changes: Sequence[Edit | Gate], place: slice) -> Array:
        """(changes, batch, horizon, quantiles) change in the forecast."""
        forecast = self._trace.forecast
        base, past, encodings = self._run((forecast, self._encoded_past, self._encodings), feeds)
        changed = np.empty((len(changes), *base.shape), "f4")
        narrow = {n: change for n, change in enumerate(changes) if isinstance(change, Edit) and self._is_narrow(change)}
        for n, change in enumerate(changes):
            if n not in narrow:
                reused = past if self._keeps_past(change) else {}
                changed[n] = self._run(forecast, feeds | reused | self._altered(change, feeds, place))
        for together in _disjoint(narrow):
            merged = dict(feeds)
            for edit in together.values():
                merged |= self._altered(edit, merged, place)
            edited = self._run(self._encodings, merged)
            for n, edit in together.items():
                _exchange(encodings, edited, edit.columns["dynamic"])
                changed[n] = self._run(forecast, feeds | encodings | self._altered(edit, feeds, place))
                _exchange(encodings, edited, edit.columns["dynamic"])
        return np.asarray(changed - base)

    def _is_narrow(self, edit: Edit) -> bool:
        few = len(edit.columns.get("dynamic", ())) <= self._past.shape[-1] // 2
        return bool(self._encodings) and edit.columns.keys() == {"dynamic"} and few

    def _keeps_past(self, change: Edit | Gate) -> bool:
        if isinstance(change, Gate):
            return self._trace.taps.attention[change.layer].site.role != "encoder"
        return "dynamic" not in change.columns

    def _altered(self, change: Edit | Gate, feeds: Feeds, place: slice) -> Feeds:
        if isinstance(change, Gate):
            name = self._trace.taps.attention[change.layer].gates.name
            gates = feeds[name].copy()
            gates[0 if change.head is None else (1, change.head)] = 0
            return {name: gates}
        altered = {}
        for stream in change.columns:
            name = self._trace.inputs[stream].name
            altered[name] = feeds[name].copy()
            change.apply(stream, altered[name][: place.stop - place.start], place)
        return altered


def _disjoint(edits: dict[int, Edit]) -> Iterator[dict[int, Edit]]:
    """Sets of edits that touch no feature twice, so that one run can encode them all."""
    remaining = dict(edits)
    while remaining:
        together: dict[int, Edit] = {}
        taken: set[int] = set()
        for n, edit in list(remaining.items()):
            if taken.isdisjoint(edit.columns["dynamic"]):
                taken.update(edit.columns["dynamic"])
                together[n] = remaining.pop(n)
        yield together


def _exchange(first: Feeds, second: Feeds, columns: list[int]) -> None:
    for name, values in first.items():
        values[:, :, columns], second[name][:, :, columns] = second[name][:, :, columns], values[:, :, columns]
