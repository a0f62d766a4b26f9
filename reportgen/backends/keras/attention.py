"""Which of a trace's softmaxes are attention maps, whose they are, and which attention cannot be read."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reportgen.backends.keras.axes import Axes, find_axes
from reportgen.backends.keras.softmaxes import Product, Softmax, before_masks, find_products, find_softmaxes
from reportgen.backends.keras.structure import AttentionSite, is_attention, locate, names_attention
from reportgen.backends.keras.taps import owners
from reportgen.backends.keras.trace import Feeds, Trace
from reportgen.results.common import Array, Inputs, record


@record
class AttentionTap:
    """One call of an attention layer. Its tensors are read by fetching them, and changed by feeding them."""

    site: AttentionSite
    weights: Any
    shape: tuple[int, ...]  # of the weights
    axes: Axes
    products: list[Product]
    levelled: Feeds  # what makes the weights uniform under their masks; empty if they can have none

    @property
    def keys(self) -> int:
        return self.shape[self.axes.key_axis]


def uniform_weights(trace: Trace, taps: list[AttentionTap], feeds: Feeds) -> list[Array]:
    """Each tap's weights when it may not choose among the keys that it can see."""
    maskable = {n: tap.weights for n, tap in enumerate(taps) if tap.levelled}
    levelled = {name: zeros for tap in taps for name, zeros in tap.levelled.items()}
    found = trace.graph.run(maskable, feeds | levelled) if maskable else {}
    return [found[n] if n in found else np.full(t.shape, 1 / t.keys, "f4") for n, t in enumerate(taps)]


def find_attention(
    trace: Trace, layers: Mapping[str, Any], sample: Inputs
) -> tuple[list[AttentionTap], tuple[str, ...]]:
    """The taps, in the order of the model's layers, and the names of the layers whose attention has none."""
    paths = list(layers)
    selecting = {id(tap.selection) for tap in trace.streams}
    candidates = []
    for softmax in find_softmaxes(trace.wiring):
        chain = owners(softmax.weights.op.name, paths)
        if not any(id(layers[path]) in selecting for path in chain):
            declared = any(is_attention(layers[path]) for path in chain[-2:] if path)
            if products := find_products(trace.wiring, softmax.weights, learned_values=declared):
                candidates.append((softmax, products, _owner(chain, layers)))

    feeds, tensors = trace.feeds(sample), [softmax.weights for softmax, _, _ in candidates]
    rolled = trace.feeds({stream: np.roll(values, 1, axis=0) for stream, values in sample.items()})
    seen, seen_rolled = (trace.graph.run(tensors, given) for given in (feeds, rolled))
    taps, unreadable = [], []
    for (softmax, products, path), weights, weights_rolled in zip(candidates, seen, seen_rolled, strict=True):
        if axes := find_axes(weights, weights_rolled, softmax.key_axis, trace.batch):
            levelled = _levelled(trace, softmax, feeds)
            site = locate(path, layers)
            taps.append(AttentionTap(site, softmax.weights, weights.shape, axes, products, levelled))
        else:
            unreadable.append(path)
    unreadable += _out_of_reach(trace, layers, [tensor.op.name for tensor in tensors])
    taps.sort(key=lambda tap: paths.index(tap.site.path))
    return taps, tuple(dict.fromkeys(locate(path, layers).name for path in unreadable))


def _owner(chain: list[str], layers: Mapping[str, Any]) -> str:
    """The layer that made a softmax or, if that is only a part of an attention layer, that layer."""
    if len(chain) > 2 and is_attention(layers[chain[-2]]) and not is_attention(layers[chain[-1]]):
        return chain[-2]
    return chain[-1] if chain else ""


def _levelled(trace: Trace, softmax: Softmax, feeds: Feeds) -> Feeds:
    logits = before_masks(softmax.logits, lambda tensors: trace.graph.run(tensors, feeds))
    if logits is softmax.logits and softmax.weights.op.type == "Softmax":
        return {}
    return {logits.name: np.zeros_like(trace.graph.run(logits, feeds))}


def _out_of_reach(trace: Trace, layers: Mapping[str, Any], found: list[str]) -> list[str]:
    """Layers with a softmax inside a loop, and those that call themselves attention but showed no softmax."""
    paths = list(layers)

    def all_owners(names: Iterable[str]) -> set[str]:
        return {path for scope in {name.rpartition("/")[0] for name in names} for path in owners(scope, paths)}

    nested = list(trace.wiring.nested())
    looped = [name for name, kind in nested if kind == "Softmax"]
    ran = all_owners([op.name for op in trace.wiring.ops] + [name for name, _ in nested])
    silent = [path for path in paths if path in ran - all_owners(found + looped)]
    claiming = [path for path in silent if is_attention(layers[path])]
    if not (found or looped or claiming):
        claiming = [path for path in silent if path and names_attention(layers[path].name)]
    return [_owner(owners(name, paths), layers) for name in looped] + claiming
