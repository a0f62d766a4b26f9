"""A traced model's attention maps and selection weights, and what their axes stand for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.data.windows import Windows
from reportgen.errors import InputError, listed
from reportgen.models.adapter import Captured, ModelAdapter
from reportgen.models.description import Axis, Gap, Layer, failure
from reportgen.models.graph.ablation import ablate
from reportgen.models.graph.architecture import Architecture
from reportgen.models.graph.attention import AttentionCall, find_attention, uniform_weights
from reportgen.models.graph.keys import find_lags, label_selection
from reportgen.models.graph.trace import Feeds, StreamHook, Trace, by_name
from reportgen.models.parity import full_batch
from reportgen.models.plain import lacking
from reportgen.records import Array, Inputs, Stream


def with_capture(adapter: ModelAdapter, trace: Trace, architecture: Architecture, windows: Windows) -> ModelAdapter:
    """Add to an adapter whatever can be read and ablated inside the model."""
    adapter = replace(adapter, description=replace(adapter.description, padding=trace.dataflow.padding()))
    try:
        capture = AttentionCapture(trace, architecture, full_batch(windows, trace.batch))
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
    def __init__(self, trace: Trace, architecture: Architecture, sample: Inputs) -> None:
        """Find and label the model's attention, on a `sample` of one full batch from across the data."""
        self._trace, self._architecture = trace, architecture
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
        self.layers = tuple(self._describe(seen, direct, sample))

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
        heads = ([hook.axes.maps(weights[hook.weights.name]) for hook in call.hooks] for call in self.calls)
        return [(maps[0] if len(maps) == 1 else np.hstack(maps)).astype("f4", copy=False) for maps in heads]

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
            if axis == "positions" and (lags := self._measured_lags(call, sample)):
                axis = "lags"
            row_axis: Axis = "positions"
            if site.usual:
                row_axis = axis if site.role == "encoder" else "decoder"
            why = self._architecture.why_uniform(site, axis) if np.allclose(scores, even, atol=1e-7) else None
            visible = None if even.all() else tuple((even > 0).sum(axis=3).mean(axis=(0, 1)).tolist())
            inert = "one-key" if keys == 1 else why
            yield Layer(name, site.role, heads, rows, keys, row_axis, axis, lags, visible, inert)

    def _measured_lags(self, call: AttentionCall, sample: Inputs) -> tuple[int, ...] | None:
        lags = find_lags(self._trace, call.hooks[0], sample)
        return lags if lags and all(find_lags(self._trace, hook, sample) == lags for hook in call.hooks[1:]) else None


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
