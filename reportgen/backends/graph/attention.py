"""Which of a trace's softmaxes are attention maps, whose they are, and which attention cannot be read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from reportgen.backends.graph.anatomy import Anatomy, AttentionSite, is_attention, is_selection, names_attention
from reportgen.backends.graph.axes import Axes, find_axes
from reportgen.backends.graph.softmaxes import Product, Softmax, before_masks, find_products, find_softmaxes
from reportgen.backends.graph.trace import Feeds, Trace, call_of, owners, rolled
from reportgen.results.common import Inputs, record

HIDDEN = -1e8  # no score is this low, unless a mask made it so
MOST_CALLS = 32  # of one layer; more are a loop over steps, and would fill the report


@record
class Tap:
    """One softmax that weighs values. Its tensors are read by fetching them, and changed by feeding them."""

    path: str  # of its layer
    weights: Any
    shape: tuple[int, ...]  # of the weights
    axes: Axes
    products: list[Product]
    levelled: Feeds  # what makes the weights uniform under their masks; empty if they can have none
    part_masked: Any  # the levelled tensor if it still holds a mask, as when a bias and a mask come as one; or None

    @property
    def keys(self) -> int:
        return self.shape[self.axes.key_axis]

    @property
    def heads(self) -> int:
        return int(self.axes.maps(np.broadcast_to(0, self.shape)).shape[1])


@record
class AttentionCall:
    """One call of an attention layer. It has one tap or, if it works out its heads one by one, a tap for each."""

    site: AttentionSite
    taps: list[Tap]


@record
class Found:
    calls: list[AttentionCall]  # in the order of the model's layers
    unreadable: tuple[str, ...]  # the names of layers whose attention has no tap
    selecting: list[Tap | None]  # the softmaxes of selection networks outside any BaseAttentive; None if unreadable


def uniform_weights(trace: Trace, taps: list[Tap], feeds: Feeds) -> Feeds:
    """Each tap's weights when it may not choose among the keys that it can see."""
    maskable = {tap.weights.name: tap.weights for tap in taps if tap.levelled}
    levelled = {name: zeros for tap in taps for name, zeros in tap.levelled.items()}
    if mixed := {tap.part_masked.name: tap.part_masked for tap in taps if tap.part_masked is not None}:
        levelled |= {name: np.where(own <= HIDDEN, own, 0) for name, own in trace.graph.run(mixed, feeds).items()}
    found = trace.graph.run(maskable, feeds | levelled) if maskable else {}
    return {tap.weights.name: np.full(tap.shape, 1 / tap.keys, "f4") for tap in taps if not tap.levelled} | found


def find_attention(trace: Trace, anatomy: Anatomy, sample: Inputs) -> Found:
    layers, paths = anatomy.layers, list(anatomy.layers)
    in_cores = {id(tap.selection) for tap in trace.streams}
    candidates = []
    for softmax in find_softmaxes(trace.wiring):
        chain = owners(softmax.weights.op.name, paths)
        if not any(id(layers[path]) in in_cores for path in chain):
            declared = any(is_attention(layers[path]) for path in chain[-2:] if path)
            if products := find_products(trace.wiring, softmax.weights, learned_values=declared):
                candidates.append((softmax, products, _owner(chain, layers)))
    unreadable = _out_of_reach(trace, anatomy, [softmax.weights.op.name for softmax, _, _ in candidates])
    looping = [path for path, count in Counter(path for _, _, path in candidates).items() if count > MOST_CALLS]
    candidates = [candidate for candidate in candidates if candidate[2] not in looping]

    feeds, tensors = trace.feeds(sample), [softmax.weights for softmax, _, _ in candidates]
    seen, seen_rolled = (trace.graph.run(tensors, given) for given in (feeds, trace.feeds(rolled(sample))))
    taps, selecting, shapeless = [], [], []
    for (softmax, products, path), weights, moved in zip(candidates, seen, seen_rolled, strict=True):
        axes = find_axes(weights, moved, softmax.key_axis, trace.batch, may_fold=weights.ndim == 3)
        tap = None
        if axes and weights.ndim <= 4:
            tap = Tap(path, softmax.weights, weights.shape, axes, products, *_levelled(trace, softmax, feeds))
        if _selects(softmax, layers):
            selecting.append(tap)
        elif tap and not _folds_more_than_heads(tap, layers[path]):
            taps.append(tap)
        else:
            shapeless.append(path)
    taps.sort(key=lambda tap: paths.index(tap.path))
    calls = [AttentionCall(anatomy.locate(heads[0].path), heads) for heads in _by_call(trace, layers, taps)]
    names = (anatomy.locate(path).name for path in (*shapeless, *looping, *unreadable))
    return Found(calls, tuple(dict.fromkeys(names)), selecting)


def _owner(chain: list[str], layers: Mapping[str, Any]) -> str:
    """The layer that made a softmax or, if that is only a part of an attention layer, that layer."""
    if len(chain) > 2 and is_attention(layers[chain[-2]]) and not is_attention(layers[chain[-1]]):
        return chain[-2]
    return chain[-1] if chain else ""


def _folds_more_than_heads(tap: Tap, layer: Any) -> bool:
    """A model that passes each series through a layer separately folds those into the batch, beside the heads."""
    declared = getattr(layer, "num_heads", None)
    return len(tap.shape) == 3 and isinstance(declared, int) and tap.heads > declared


def _selects(softmax: Softmax, layers: Mapping[str, Any]) -> bool:
    """Whether the innermost layer that says what the softmax is for calls itself a selection network."""
    chain = [layers[path] for path in owners(softmax.weights.op.name, list(layers)) if path]
    telling = [layer for layer in chain if is_attention(layer) or is_selection(layer)]
    return bool(telling) and not is_attention(telling[-1])


def _by_call(trace: Trace, layers: Mapping[str, Any], taps: list[Tap]) -> list[list[Tap]]:
    """Single heads of one shape, made side by side in one call of an attention layer, are that layer's heads."""
    groups: dict[Any, list[Tap]] = {}
    for tap in taps:
        chain, key = owners(tap.weights.op.name, list(layers)), tap.weights.name
        if tap.heads == 1 and is_attention(layers[tap.path]) and tap.path in chain:
            depth = chain.index(tap.path)
            depth -= depth > 1 and is_attention(layers[chain[depth - 1]])
            key = tap.path, call_of(tap.weights.op.name, depth), tap.shape, tap.axes.key_axis
        groups.setdefault(key, []).append(tap)
    calls = []
    for group in groups.values():
        apart = len(group) == 1 or trace.wiring.independent([tap.weights for tap in group])
        calls += [group] if apart else [[tap] for tap in group]
    return calls


def _levelled(trace: Trace, softmax: Softmax, feeds: Feeds) -> tuple[Feeds, Any]:
    logits = before_masks(softmax.logits, lambda tensors: trace.graph.run(tensors, feeds))
    values = trace.graph.run(logits, feeds)
    part_masked = bool((values.astype("f4") <= HIDDEN).any())
    if logits is softmax.logits and softmax.weights.op.type == "Softmax" and not part_masked:
        return {}, None
    return {logits.name: np.zeros_like(values)}, logits if part_masked else None


def _out_of_reach(trace: Trace, anatomy: Anatomy, found: list[str]) -> list[str]:
    """Layers with a softmax inside a loop or a kernel, and those that call themselves attention but showed none."""
    layers, paths = anatomy.layers, list(anatomy.layers)

    def all_owners(names: Iterable[str]) -> set[str]:
        return {path for scope in {name.rpartition("/")[0] for name in names} for path in owners(scope, paths)}

    nested = list(trace.wiring.nested())
    looped = [name for name, kind in nested if kind == "Softmax"]
    ran = all_owners([op.name for op in trace.wiring.ops] + [name for name, _ in nested])
    silent = [path for path in paths if path in ran - all_owners(found + looped)]
    claiming = [path for path in silent if is_attention(layers[path])]
    if not (found or looped or claiming):
        claiming = [path for path in silent if path and names_attention(anatomy.name(path))]
    return [_owner(owners(name, paths), layers) for name in looped] + claiming
