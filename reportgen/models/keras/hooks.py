"""Marking the streams that each BaseAttentive receives while it is traced. No value is altered."""

from collections.abc import Callable, Mapping
from typing import Any

from reportgen.models.graph.trace import StreamHook
from reportgen.models.instances import wrap
from reportgen.models.keras.architecture import has_selection
from reportgen.models.keras.structure import find_cores, find_selection, part
from reportgen.records import STREAMS, Stream

InGraph = Callable[[Any], Any]
"""The graph's tensor for one that the model made, or None if it is out of reach."""


def hook_streams(layers: Mapping[str, Any], in_graph: InGraph) -> list[StreamHook]:
    """Return a list that fills when the model is called. The layers must be `restored` afterwards."""
    hooks: list[StreamHook] = []
    for core in find_cores(layers).values():
        for stream in STREAMS:
            _hook_stream(hooks, core, stream, in_graph)
    return hooks


def _hook_stream(hooks: list[StreamHook], core: Any, stream: Stream, in_graph: InGraph) -> None:
    processor = part(core, f"{stream}_processor")
    if not hasattr(processor, "call"):
        return
    selection = find_selection(processor)
    selects = has_selection(core, stream)

    def process(call: Any, received: Any, **kwargs: Any) -> Any:
        output = call(received, **kwargs)
        if (tensor := in_graph(received)) is not None:
            weights = in_graph(part(selection, "variable_importances_"))
            hooks.append(StreamHook(core, stream, tensor, selection, selects, weights))
        return output

    wrap(processor if selection is None else selection, "call", process)
