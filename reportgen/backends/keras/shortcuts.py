"""Running one batch under many changes, computing again only what each change can reach.

Encoding the past is most of a forecast's work. A change elsewhere reuses all of it, and a change to a few past
features reuses the other features' encodings.
"""

from collections.abc import Iterator, Sequence

from reportgen.backends.graph.attention import AttentionCall
from reportgen.backends.graph.gates import encoded_past
from reportgen.backends.graph.trace import Feeds, Trace
from reportgen.probe.changes import Edit, Variants
from reportgen.results.common import Array, Inputs


class Shortcuts:
    def __init__(self, trace: Trace, attention: list[AttentionCall]) -> None:
        self._trace, self._run, self._past = trace, trace.graph.run, trace.inputs["dynamic"]
        self._encoded_past = encoded_past(trace, attention)
        # Only where a selection network gets the data untouched is its column n known to depend on feature n alone.
        self._encodings = {
            tap.encodings.name: tap.encodings
            for tap in trace.streams
            if tap.received is self._past and tap.encodings is not None
        }

    def edit(self, batch: Inputs, edits: Sequence[Edit], place: slice) -> Variants:
        trace, count = self._trace, len(batch["dynamic"])
        feeds = trace.feeds(batch)
        base, past, encodings = self._run((trace.forecast, self._encoded_past, self._encodings), feeds)

        def forecast(edit: Edit, reused: Feeds) -> Array:
            return self._run(trace.forecast, feeds | reused | trace.feeds(edit.applied(batch, place)))[:count]

        def variants() -> Iterator[tuple[int, Array]]:
            narrow = {n: edit for n, edit in enumerate(edits) if self._is_narrow(edit)}
            for n, edit in enumerate(edits):
                if n not in narrow:
                    yield n, forecast(edit, {} if "dynamic" in edit.columns else past)
            for together in _disjoint(narrow):
                merged = dict(batch)
                for edit in together.values():
                    merged |= edit.applied(merged, place)
                edited = self._run(self._encodings, trace.feeds(merged))
                for n, edit in together.items():
                    _exchange(encodings, edited, edit.columns["dynamic"])
                    yield n, forecast(edit, encodings)
                    _exchange(encodings, edited, edit.columns["dynamic"])

        return base[:count], variants()

    def _is_narrow(self, edit: Edit) -> bool:
        few = len(edit.columns.get("dynamic", ())) <= self._past.shape[-1] // 2
        return bool(self._encodings) and edit.columns.keys() == {"dynamic"} and few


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
