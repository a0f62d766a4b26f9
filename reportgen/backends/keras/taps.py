"""Marking the streams that each BaseAttentive receives while it is traced. No value is altered."""

from collections.abc import Callable, Mapping
from typing import Any

from reportgen.backends.graph.trace import StreamTap
from reportgen.backends.instances import wrap
from reportgen.backends.keras.architecture import expects_selection
from reportgen.backends.keras.structure import find_cores, find_selection, part
from reportgen.results.common import STREAMS, Stream

InGraph = Callable[[Any], Any]
"""The graph's tensor for one that the model made, or None if it is out of reach."""


def tap_streams(layers: Mapping[str, Any], in_graph: InGraph) -> list[StreamTap]:
    """The list fills when the model is called. The layers must be `restored` afterwards."""
    taps: list[StreamTap] = []
    for core in find_cores(layers).values():
        for stream in STREAMS:
            _tap_stream(taps, core, stream, in_graph)
    return taps


def _tap_stream(taps: list[StreamTap], core: Any, stream: Stream, in_graph: InGraph) -> None:
    processor = part(core, f"{stream}_processor")
    if not hasattr(processor, "call"):
        return
    selection = find_selection(processor)
    selects = selection is not None or expects_selection(core, stream)
    encodings: list[Any] = []

    def weigh(call: Any, stacked: Any, **kwargs: Any) -> Any:
        encodings.append(in_graph(stacked))
        return call(stacked, **kwargs)

    def process(call: Any, received: Any, **kwargs: Any) -> Any:
        encodings.clear()
        output = call(received, **kwargs)
        if (tensor := in_graph(received)) is not None:
            weights = in_graph(part(selection, "variable_importances_"))
            taps.append(StreamTap(core, stream, tensor, selection, selects, weights, next(iter(encodings), None)))
        return output

    wrap(processor if selection is None else selection, "call", process)
    if (scorer := part(selection, "variable_importance_dense")) is not None:
        wrap(scorer, "call", weigh)
