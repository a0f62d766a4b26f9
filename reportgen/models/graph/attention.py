"""Which of a trace's softmaxes are attention maps, whose they are, and which attention cannot be read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from reportgen.data import limits
from reportgen.models.graph.architecture import Architecture, AttentionSite, is_attention, is_selection, names_attention
from reportgen.models.graph.axes import Axes, find_axes
from reportgen.models.graph.softmaxes import Product, Softmax, before_masks, find_products, find_softmaxes
from reportgen.models.graph.trace import Feeds, Trace, by_name, call_of, owners, rolled
from reportgen.records import Inputs, record

HIDDEN = -1e8  # no score is this low, unless a mask made it so
HEAD_COUNTS = ("num_heads", "n_heads", "n_head", "nhead", "heads", "num_attention_heads")
MOST_CALLS = 32  # of one layer; more are a loop over steps, and would fill the report


@record
class HookPoint:
    """One softmax that weighs values. Its tensors are read by fetching them, and changed by feeding them."""

    path: str  # of its layer
    weights: Any
    shape: tuple[int, ...]  # of the weights
    axes: Axes
    products: list[Product]
    zero_logits: Feeds  # makes the weights uniform under their masks; empty if they can have no mask
    part_masked: Any  # those logits if they still hold a mask, as when a bias and a mask come as one; or None

    @property
    def keys(self) -> int:
        return self.shape[self.axes.key_axis]

    @property
    def grid_shape(self) -> tuple[int, ...]:
        """(windows, folds, heads, rows, keys)."""
        return self.axes.grid(np.empty(self.shape, bool)).shape

    @property
    def heads(self) -> int:
        return self.grid_shape[2]


@record
class AttentionCall:
    """One call of an attention layer. It has one hook or, if it works out its heads one by one, a hook for each."""

    site: AttentionSite
    hooks: list[HookPoint]


@record
class FoundAttention:
    calls: list[AttentionCall]  # in the order in which they run
    unreadable: tuple[str, ...]  # the names of layers whose attention has no hook point
    selecting: list[HookPoint | None]  # of selection networks outside any BaseAttentive; None if unreadable


def uniform_weights(trace: Trace, hooks: list[HookPoint], feeds: Feeds) -> Feeds:
    """The weights at each hook point when attention is uniform over the keys that its masks leave visible."""
    maskable = by_name(hook.weights for hook in hooks if hook.zero_logits)
    logits = {name: zeros for hook in hooks for name, zeros in hook.zero_logits.items()}
    if part_masked := by_name(hook.part_masked for hook in hooks if hook.part_masked is not None):
        logits |= {name: np.where(own <= HIDDEN, own, 0) for name, own in trace.run(part_masked, feeds).items()}
    uniform = {hook.weights.name: np.full(hook.shape, 1 / hook.keys, "f4") for hook in hooks if not hook.zero_logits}
    return uniform | trace.run(maskable, feeds | logits) if maskable else uniform


def find_attention(trace: Trace, architecture: Architecture, sample: Inputs) -> FoundAttention:
    layers = architecture.layers
    paths = list(layers)
    in_cores = {id(hook.selection) for hook in trace.streams}
    candidates = []
    for softmax in find_softmaxes(trace.dataflow):
        chain = owners(softmax.weights.op.name, paths)
        if not any(id(layers[path]) in in_cores for path in chain):
            declared = any(is_attention(layers[path]) for path in chain[-2:] if path)
            if products := find_products(trace.dataflow, softmax.weights, learned_values=declared):
                limits.check_attention(prod(size or 1 for size in softmax.weights.shape or ()) // trace.batch)
                candidates.append((softmax, products, _owner(chain, layers)))
    unreadable = _out_of_reach(trace, architecture, [softmax.weights.op.name for softmax, _, _ in candidates])
    looping = [path for path, count in Counter(path for _, _, path in candidates).items() if count > MOST_CALLS]
    candidates = [candidate for candidate in candidates if candidate[2] not in looping]

    feeds = trace.feeds(sample)
    tensors = [softmax.weights for softmax, _, _ in candidates]
    seen, seen_rolled = (trace.run(tensors, given) for given in (feeds, trace.feeds(rolled(sample))))
    hooks, selecting, shapeless = [], [], []
    for (softmax, products, path), weights, moved in zip(candidates, seen, seen_rolled, strict=True):
        axes, hook = find_axes(weights, moved, softmax.key_axis, trace.batch), None
        if axes and weights.ndim == 3:
            axes = _with_heads(axes, weights.shape[axes.window_axis] // trace.batch, _declared_heads(path, layers))
        if axes and weights.ndim <= 5:
            hook = HookPoint(path, softmax.weights, weights.shape, axes, products, *_zero_logits(trace, softmax, feeds))
        if _selects(softmax, layers):
            selecting.append(hook)
        elif hook:
            hooks.append(hook)
        else:
            shapeless.append(path)
    if trace.streams:  # a BaseAttentive's layers are listed as it declares them
        hooks.sort(key=lambda hook: paths.index(hook.path))
    calls = [AttentionCall(architecture.locate(heads[0].path), heads) for heads in _by_call(trace, layers, hooks)]
    names = (architecture.locate(path).name for path in (*shapeless, *looping, *unreadable))
    return FoundAttention(calls, tuple(dict.fromkeys(names)), selecting)


def _owner(chain: list[str], layers: Mapping[str, Any]) -> str:
    """The layer that made a softmax or, if that is only a part of an attention layer, that layer."""
    if len(chain) > 2 and is_attention(layers[chain[-2]]) and not is_attention(layers[chain[-1]]):
        return chain[-2]
    return chain[-1] if chain else ""


def _declared_heads(path: str, layers: Mapping[str, Any]) -> int | None:
    """By the layer or, as where it is only the softmax and the product, by the one around it."""
    found = (getattr(layers.get(own), name, None) for own in (path, path.rpartition(".")[0]) for name in HEAD_COUNTS)
    return next((count for count in found if isinstance(count, int) and count > 0), None)


def _with_heads(axes: Axes, sharing: int, heads: int | None) -> Axes | None:
    """Of all that share the windows' axis, those beyond the heads are folds. The heads must then vary fastest."""
    if heads is None or sharing <= heads:
        return axes
    return None if sharing // axes.outer % heads else replace(axes, heads=heads)


def _selects(softmax: Softmax, layers: Mapping[str, Any]) -> bool:
    """Whether the innermost layer that says what the softmax is for calls itself a selection network."""
    chain = [layers[path] for path in owners(softmax.weights.op.name, list(layers)) if path]
    deciding = [layer for layer in chain if is_attention(layer) or is_selection(layer)]
    return bool(deciding) and not is_attention(deciding[-1])


def _by_call(trace: Trace, layers: Mapping[str, Any], hooks: list[HookPoint]) -> list[list[HookPoint]]:
    """Group single heads of one shape that are made side by side in one call of an attention layer."""
    groups: dict[Any, list[HookPoint]] = {}
    for hook in hooks:
        chain = owners(hook.weights.op.name, list(layers))
        key = hook.weights.name
        if hook.heads == 1 and is_attention(layers[hook.path]) and hook.path in chain:
            depth = chain.index(hook.path)
            if depth > 1 and is_attention(layers[chain[depth - 1]]):
                depth -= 1  # the layer is one head of an attention layer around it
            key = hook.path, call_of(hook.weights.op.name, depth), hook.shape, hook.axes.key_axis
        groups.setdefault(key, []).append(hook)
    calls = []
    for group in groups.values():
        apart = len(group) == 1 or trace.dataflow.independent([hook.weights for hook in group])
        calls += [group] if apart else [[hook] for hook in group]
    return calls


def _zero_logits(trace: Trace, softmax: Softmax, feeds: Feeds) -> tuple[Feeds, Any]:
    logits = before_masks(softmax.logits, lambda tensors: trace.run(tensors, feeds))
    values = trace.run(logits, feeds)
    part_masked = bool((values.astype("f4") <= HIDDEN).any())
    if logits is softmax.logits and softmax.weights.op.type == "Softmax" and not part_masked:
        return {}, None
    return {logits.name: np.zeros_like(values)}, logits if part_masked else None


def _out_of_reach(trace: Trace, architecture: Architecture, found: list[str]) -> list[str]:
    """The layers with a softmax inside a loop or a kernel, and those that call themselves attention but showed none."""
    layers = architecture.layers
    paths = list(layers)

    def all_owners(names: Iterable[str]) -> set[str]:
        return {path for scope in {name.rpartition("/")[0] for name in names} for path in owners(scope, paths)}

    nested = list(trace.dataflow.nested())
    looped = [name for name, kind in nested if kind == "Softmax"]
    ran = all_owners([op.name for op in trace.dataflow.ops] + [name for name, _ in nested])
    silent = [path for path in paths if path in ran - all_owners(found + looped)]
    claiming = [path for path in silent if is_attention(layers[path])]
    if not (found or looped or claiming):
        claiming = [path for path in silent if path and names_attention(architecture.name(path))]
    return [_owner(owners(name, paths), layers) for name in looped] + claiming
