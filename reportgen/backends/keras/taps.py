"""Reading and gating a model's inner tensors while it is traced. Only instances are touched, and only for that long."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any

from reportgen.backends.keras.runtime import tf
from reportgen.backends.keras.structure import AttentionSite, find_attention, find_cores, part
from reportgen.results.common import STREAMS, Stream, record

CONTRACTIONS = ("Einsum", "MatMul", "BatchMatMulV2", "Sum", "Mean")


@record
class AttentionTap:
    site: AttentionSite
    scores: Any  # (batch, heads, rows, keys)
    gates: Any  # (2, heads) constant ones, to be fed: row 0 scales the logits, row 1 the weights
    gated: Any  # the weights that the layer goes on with

    def find_mixed(self) -> Any:
        """The heads' outputs: the first sum over the keys that the weights go into. Ask before adding gradients."""
        reached = [self.gated]
        for tensor in reached:
            if tensor.op.type in CONTRACTIONS:
                return tensor
            reached += [output for op in tensor.consumers() for output in op.outputs if output.dtype.is_floating]
        return self.gated


@record
class StreamTap:
    """One stream on its way into one BaseAttentive."""

    core: Any
    stream: Stream
    received: Any
    weights: Any  # selection weights, or None
    encodings: Any  # (batch, [time,] features, units): each feature's own, before selection mixes them; or None


@dataclass
class Taps:
    attention: list[AttentionTap] = field(default_factory=list)
    streams: list[StreamTap] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)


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
def tapped(layers: Mapping[str, Any], batch: int) -> Iterator[Taps]:
    taps, graph = Taps(), tf.compat.v1.get_default_graph()
    with restored(layers):
        for site in find_attention(layers):
            _wrap(site.layer, _with_scores)
            _wrap(site.layer._softmax, partial(_gated_softmax, taps, site, graph, batch))
        for core in find_cores(layers).values():
            for stream in STREAMS:
                _tap_stream(taps, core, stream, graph)
        yield taps


def _wrap(layer: Any, around: Callable[..., Any]) -> None:
    original = layer.call
    vars(layer)["call"] = wraps(original)(lambda *args, **kwargs: around(original, *args, **kwargs))


def _with_scores(call: Any, *args: Any, **kwargs: Any) -> Any:
    """Asking for the scores makes Keras take the path with an explicit softmax."""
    if kwargs.get("return_attention_scores") or "return_attention_scores" not in inspect.signature(call).parameters:
        return call(*args, **kwargs)
    return call(*args, **{**kwargs, "return_attention_scores": True})[0]


def _gated_softmax(
    taps: Taps, site: AttentionSite, graph: Any, batch: int, call: Any, logits: Any, mask: Any = None
) -> Any:
    shape = logits.shape
    if logits.graph is not graph or shape.rank != 4 or shape[0] not in (batch, None):  # in a loop, or folded
        taps.unreadable.append(site.name)
        return call(logits, mask=mask)
    gates = tf.ones((2, site.layer.num_heads))
    sharpness, volume = tf.unstack(tf.cast(gates, logits.dtype)[:, :, None, None])
    scores = call(logits * sharpness, mask=mask)
    taps.attention.append(AttentionTap(site, tf.cast(scores, "float32"), gates, scores * volume))
    return taps.attention[-1].gated


def _tap_stream(taps: Taps, core: Any, stream: Stream, graph: Any) -> None:
    processor = part(core, f"{stream}_processor")
    selection = part(processor, "_vsn")
    encodings: list[Any] = []

    def weigh(call: Any, stacked: Any, **kwargs: Any) -> Any:
        encodings.append(stacked)
        return call(stacked, **kwargs)

    def process(call: Any, received: Any, **kwargs: Any) -> Any:
        encodings.clear()
        output = call(received, **kwargs)
        if received.graph is graph:
            weights = part(selection, "variable_importances_")
            taps.streams.append(StreamTap(core, stream, received, weights, encodings[0] if encodings else None))
        return output

    if processor is not None:
        _wrap(processor, process)
    if selection is not None:
        _wrap(selection.variable_importance_dense, weigh)
