"""A traced model's attention maps and selection weights, and what their axes stand for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from reportgen.data.windows import Windows
from reportgen.errors import InputError, listed
from reportgen.models.adapter import Captured, Layout, ModelAdapter
from reportgen.models.description import Axis, Gap, Layer, failure
from reportgen.models.graph.ablation import ablate
from reportgen.models.graph.architecture import Architecture
from reportgen.models.graph.attention import AttentionCall, find_attention, uniform_weights
from reportgen.models.graph.keys import Keys, find_keys
from reportgen.models.graph.reach import Reach
from reportgen.models.graph.selection import label_selection
from reportgen.models.graph.titles import titled
from reportgen.models.graph.trace import Feeds, StreamHook, Trace, by_name
from reportgen.models.parity import full_batch
from reportgen.models.plain import lacking
from reportgen.records import Array, Inputs, Stream


def with_capture(adapter: ModelAdapter, trace: Trace, architecture: Architecture, windows: Windows) -> ModelAdapter:
    """Add to an adapter whatever can be read and ablated inside the model."""
    adapter = replace(adapter, description=replace(adapter.description, padding=trace.dataflow.padding()))
    try:
        capture = AttentionCapture(trace, architecture, windows, adapter.layout)
    except InputError:
        raise
    except Exception as error:
        return lacking(adapter, failure(error), "attention", "gates")
    model = replace(
        adapter.description,
        unreadable_layers=capture.unreadable,
        unlabelled_selection=capture.unlabelled_selection,
        unread_selection=capture.unread_selection,
    )
    adapter = replace(adapter, description=model)
    if capture.unreadable and not capture.layers:
        gap = Gap("failed", f"no map for each window could be read from {listed(capture.unreadable)}")
        return lacking(adapter, gap, "attention", "gates")
    return replace(
        adapter, layers=capture.layers, capture=capture.capture, ablate=partial(ablate, trace, capture.calls)
    )


class AttentionCapture:
    def __init__(self, trace: Trace, architecture: Architecture, windows: Windows, layout: Layout) -> None:
        """Find and label the model's attention, on one full batch from across the data."""
        self._trace, self._architecture, sample = trace, architecture, full_batch(windows, trace.batch)
        found = find_attention(trace, architecture, sample)
        self.calls, self.unreadable = found.calls, found.unreadable
        self._hooks = [hook for call in self.calls for hook in call.hooks]
        self._weights = by_name(hook.weights for hook in self._hooks)
        seen, received = trace.run((self._weights, [hook.received for hook in trace.streams]), trace.feeds(sample))
        direct = [hook for hook, got in zip(trace.streams, received, strict=True) if _is_direct(hook, got, sample)]
        self._in_cores = [hook for hook in direct if hook.weights is not None]
        labelled = (label_selection(trace, hook, sample) for hook in found.selecting if hook)
        self._elsewhere = [selection for selection in labelled if selection]
        selecting = sum(hook.weights is not None for hook in trace.streams) + len(found.selecting)
        self.unlabelled_selection = selecting > len(self._in_cores) + len(self._elsewhere)
        unread = {hook.stream for hook in trace.streams if hook.weights is None and hook.selects}
        self.unread_selection = bool(unread - {named.stream for named in self._elsewhere})
        # A BaseAttentive's own layers are known by their design.
        unknown = [call for call in self.calls if not call.site.usual]
        reach = Reach(trace, self._hooks, sample, layout.explained) if unknown else None
        self._kept = {id(call): reach.of(call.hooks) for call in unknown if reach}
        described = list(self._describe(seen, direct, sample))
        self.layers = tuple(titled(self._with_keys(described, sample, windows, layout.horizon)))

    def capture(self, batch: Inputs) -> Captured:
        count = len(batch["dynamic"])
        feeds = self._trace.feeds(batch)
        selecting = [hook.weights for hook in self._in_cores], [named.hook.weights for named in self._elsewhere]
        attention, (in_cores, elsewhere) = self._trace.run((self._weights, selecting), feeds)
        masked = any(layer.masked for layer in self.layers)
        uniform = self._maps(uniform_weights(self._trace, self._hooks, feeds)) if masked else []
        by_stream: dict[Stream, list[Array]] = {}
        for hook, values in zip(self._in_cores, in_cores, strict=True):
            by_stream.setdefault(hook.stream, []).append(values[..., 0])
        for named, values in zip(self._elsewhere, elsewhere, strict=True):
            by_stream.setdefault(named.stream, []).append(named.by_feature(values))
        return Captured(
            [values[:count] for values in self._maps(attention)],
            [uniform[n][:count] if layer.masked else None for n, layer in enumerate(self.layers)],
            {s: np.mean(np.broadcast_arrays(*found), axis=0, dtype="f4")[:count] for s, found in by_stream.items()},
        )

    def _maps(self, weights: Feeds) -> list[Array]:
        return [
            self._map(call, [hook.axes.grid(weights[hook.weights.name]) for hook in call.hooks]) for call in self.calls
        ]

    def _map(self, call: AttentionCall, grids: list[Array]) -> Array:
        """(windows, heads, rows, keys). The rows are those that reach the forecast, fold after fold."""
        grid = grids[0] if len(grids) == 1 else np.concatenate(grids, axis=2)
        for axis, kept in zip((1, 3), self._kept.get(id(call), ()), strict=False):
            grid = grid.take(kept, axis) if len(kept) < grid.shape[axis] else grid
        return grid.swapaxes(1, 2).reshape(len(grid), grid.shape[2], -1, grid.shape[4]).astype("f4", copy=False)

    def _describe(self, seen: Feeds, direct: list[StreamHook], sample: Inputs) -> Iterator[Layer]:
        given_past = {id(hook.core) for hook in direct if hook.stream == "dynamic"}
        uniform = uniform_weights(self._trace, self._hooks, self._trace.feeds(sample))
        calls: Counter[str] = Counter()
        for call, scores, even in zip(self.calls, self._maps(seen), self._maps(uniform), strict=True):
            site = call.site
            heads, rows, keys = scores.shape[1:]
            calls[site.name] += 1
            name = site.name if calls[site.name] == 1 else f"{site.name} (call {calls[site.name]})"
            lookback = sample["dynamic"].shape[1] if id(site.core) in given_past else None
            axis, lags = self._architecture.known_keys(site, keys, lookback)
            row_axis: Axis = "positions"
            if site.usual:
                row_axis = axis if site.role == "encoder" else "decoder"
            why = self._architecture.why_uniform(site, axis) if np.allclose(scores, even, atol=1e-7) else None
            visible = None if even.all() else tuple((even > 0).sum(axis=3).mean(axis=(0, 1)).tolist())
            inert = "one-key" if keys == 1 else why
            layer = Layer(name, site.role, heads, rows, keys, row_axis, axis, lags, visible, inert)
            _, folds, _, all_rows, _ = call.hooks[0].grid_shape
            if id(call) in self._kept and (folds > 1 or rows < all_rows):
                kept_folds, kept_rows = self._kept[id(call)]
                places = tuple(np.tile(kept_rows, len(kept_folds)).tolist())
                layer = replace(layer, kept_rows=places, all_rows=all_rows, folds=folds, kept_folds=len(kept_folds))
            yield layer

    def _with_keys(self, layers: list[Layer], sample: Inputs, windows: Windows, horizon: int) -> list[Layer]:
        """Heads that are made one by one must agree on them."""
        open_calls = {n: self.calls[n] for n, layer in enumerate(layers) if layer.key_axis == "positions"}
        hooks = [hook for call in open_calls.values() for hook in call.hooks]
        found = iter(find_keys(self._trace, hooks, self._hooks, sample, windows.names, horizon))
        for n, call in open_calls.items():
            first, *others = islice(found, len(call.hooks))
            if all(vars(own) == vars(first) for own in others):
                layers[n] = _labelled(layers[n], first)
        return layers


def _labelled(layer: Layer, keys: Keys) -> Layer:
    spans = keys.spans or (None,)
    lags = tuple(span[0] for span in spans if span and span[0] == span[1] > 0)
    axis: Axis = "spans" if keys.spans else "inputs" if keys.inputs else "positions"
    if len(lags) == layer.keys and not keys.inputs:
        row_axis = "lags" if layer.role == "encoder" and layer.row_axis == "positions" else layer.row_axis
        return replace(layer, row_axis=row_axis, key_axis="lags", key_lags=lags)
    return replace(layer, key_axis=axis, key_spans=keys.spans, key_inputs=keys.inputs)


def _is_direct(hook: StreamHook, received: Array, sample: Inputs) -> bool:
    """Whether a core gets the data's own columns and steps, at most rescaled, so that their names apply."""
    given = sample[hook.stream]
    width = getattr(hook.selection, "num_inputs", None)
    if width and received.ndim == given.ndim and received.shape[-1] != width:
        raise InputError(
            f"A BaseAttentive inside the model takes {width} {hook.stream} features but is given {received.shape[-1]}, "
            "and would drop the rest in silence. Give the columns it was trained on."
        )
    if not given.size or received.shape != given.shape:
        return False
    ours, theirs = (values.reshape(-1, values.shape[-1]).astype("f8") for values in (given, received))
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    norms = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
    alike = (np.ptp(ours, axis=0) > 0) == (np.ptp(theirs, axis=0) > 0)
    return bool(np.all(alike & (np.abs((ours * theirs).sum(axis=0)) >= 0.9999 * norms)))
