"""Marking a model's inner tensors while it is traced. Only instances are touched, and no value is altered."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

from reportgen.backends.keras.runtime import tf
from reportgen.backends.keras.structure import find_cores, find_selection, part
from reportgen.results.common import STREAMS, Stream, record

OWNER = re.compile(r"owner-(\d+)-")


@record
class StreamTap:
    """One stream on its way into one BaseAttentive."""

    core: Any
    stream: Stream
    received: Any
    selection: Any  # the selection network, or None
    weights: Any  # its weights, or None
    encodings: Any  # (batch, [time,] features, units): each feature's own, before selection mixes them; or None


@contextmanager
def restored(layers: Mapping[str, Any]) -> Iterator[None]:
    """Put every layer's attributes back: our hooks, and what a call leaves behind, such as symbolic tensors."""
    before = [(layer, dict(vars(layer))) for layer in layers.values()]
    try:
        yield
    finally:
        for layer, attributes in before:
            for added in vars(layer).keys() - attributes.keys():
                del vars(layer)[added]
            vars(layer).update(attributes)


@contextmanager
def tapped(layers: Mapping[str, Any]) -> Iterator[list[StreamTap]]:
    """Meanwhile each operation's name tells its `owners`, and the list fills with the streams that cores receive."""
    taps: list[StreamTap] = []
    with restored(layers):
        for number, layer in enumerate(layers.values()):
            _wrap(layer, partial(_in_scope, f"owner-{number}-"))
        for core in find_cores(layers).values():
            for stream in STREAMS:
                _tap_stream(taps, core, stream)
        yield taps


def owners(name: str, paths: Sequence[str]) -> list[str]:
    """The paths of the layers that were being called when an operation was made, outermost first."""
    return [paths[int(number)] for number in OWNER.findall(name)]


def _wrap(layer: Any, around: Callable[..., Any]) -> None:
    original = layer.call
    vars(layer)["call"] = wraps(original, updated=())(lambda *args, **kwargs: around(original, *args, **kwargs))


def _in_scope(scope: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
    # stop_gradient only steers training: the forecast depends on what it hides. A loop's body is a graph of its own.
    with tf.name_scope(scope), tf.compat.v1.get_default_graph().gradient_override_map({"StopGradient": "Identity"}):
        return call(*args, **kwargs)


def _tap_stream(taps: list[StreamTap], core: Any, stream: Stream) -> None:
    processor, graph = part(core, f"{stream}_processor"), tf.compat.v1.get_default_graph()
    if not hasattr(processor, "call"):
        return
    selection = find_selection(processor)
    encodings: list[Any] = []

    def weigh(call: Any, stacked: Any, **kwargs: Any) -> Any:
        encodings.append(stacked)
        return call(stacked, **kwargs)

    def process(call: Any, received: Any, **kwargs: Any) -> Any:
        encodings.clear()
        output = call(received, **kwargs)
        if getattr(received, "graph", None) is graph:
            weights = part(selection, "variable_importances_")
            taps.append(StreamTap(core, stream, received, selection, weights, encodings[0] if encodings else None))
        return output

    _wrap(processor if selection is None else selection, process)
    if (scorer := part(selection, "variable_importance_dense")) is not None:
        _wrap(scorer, weigh)
