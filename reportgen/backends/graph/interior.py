"""A traced model's attention maps and selection weights, and what their axes stand for."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.backends.graph.anatomy import Anatomy
from reportgen.backends.graph.attention import AttentionCall, find_attention, uniform_weights
from reportgen.backends.graph.gates import Gates
from reportgen.backends.graph.lags import find_lags
from reportgen.backends.graph.selection import label_selection
from reportgen.backends.graph.trace import Feeds, StreamTap, Trace
from reportgen.backends.plain import lacking
from reportgen.backends.proof import full_batch
from reportgen.errors import InputError, listed
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Captured, Probe, failure
from reportgen.results.common import Array, Inputs, Stream
from reportgen.results.gaps import Gap
from reportgen.results.model import Axis, Layer


def with_interior(probe: Probe, trace: Trace, anatomy: Anatomy, windows: Windows) -> tuple[Probe, list[AttentionCall]]:
    """The probe with whatever can be read and gated inside the model, and the attention that was found."""
    probe = replace(probe, model=replace(probe.model, padding=trace.wiring.padding()))
    try:
        interior = Interior(trace, anatomy, full_batch(windows, trace.batch))
    except InputError:
        raise
    except Exception as error:
        return lacking(probe, failure(error), "attention", "gates"), []
    model = replace(
        probe.model,
        unreadable_layers=interior.unreadable,
        unlabelled_selection=interior.unlabelled_selection,
        unread_selection=interior.unread_selection,
    )
    probe = replace(probe, model=model)
    if interior.unreadable and not interior.layers:
        gap = Gap("failed", f"no map for each window could be read from {listed(interior.unreadable)}")
        return lacking(probe, gap, "attention", "gates"), []
    gates = Gates(trace, interior.calls)
    return replace(probe, layers=interior.layers, capture=interior.capture, gate=gates.gate), interior.calls


class Interior:
    def __init__(self, trace: Trace, anatomy: Anatomy, sample: Inputs) -> None:
        """`sample` is one full batch, from across the data."""
        self._trace, self._anatomy = trace, anatomy
        found = find_attention(trace, anatomy, sample)
        self.calls, self.unreadable = found.calls, found.unreadable
        self._taps = [tap for call in self.calls for tap in call.taps]
        self._weights = {tap.weights.name: tap.weights for tap in self._taps}
        seen, received = trace.graph.run((self._weights, [tap.received for tap in trace.streams]), trace.feeds(sample))
        direct = [
            tap
            for tap, values in zip(trace.streams, received, strict=True)
            if _is_direct(tap, values, sample[tap.stream])
        ]
        self._in_cores = [tap for tap in direct if tap.weights is not None]
        self._elsewhere = [named for tap in found.selecting if tap and (named := label_selection(trace, tap, sample))]
        selecting = sum(tap.weights is not None for tap in trace.streams) + len(found.selecting)
        self.unlabelled_selection = selecting > len(self._in_cores) + len(self._elsewhere)
        unread = {tap.stream for tap in trace.streams if tap.weights is None and tap.selects}
        self.unread_selection = bool(unread - {named.stream for named in self._elsewhere})
        self.layers = tuple(self._describe(seen, direct, sample))

    def capture(self, batch: Inputs) -> Captured:
        count, feeds = len(batch["dynamic"]), self._trace.feeds(batch)
        selecting = [tap.weights for tap in self._in_cores], [named.tap.weights for named in self._elsewhere]
        attention, (in_cores, elsewhere) = self._trace.graph.run((self._weights, selecting), feeds)
        masked = any(layer.masked for layer in self.layers)
        uniform = self._maps(uniform_weights(self._trace, self._taps, feeds)) if masked else []
        by_stream: dict[Stream, list[Array]] = {}
        for tap, values in zip(self._in_cores, in_cores, strict=True):
            by_stream.setdefault(tap.stream, []).append(values[..., 0])
        for named, values in zip(self._elsewhere, elsewhere, strict=True):
            by_stream.setdefault(named.stream, []).append(named.by_feature(values))
        return Captured(
            [values[:count] for values in self._maps(attention)],
            [uniform[n][:count] if layer.masked else None for n, layer in enumerate(self.layers)],
            {s: np.mean(np.broadcast_arrays(*found), axis=0, dtype="f4")[:count] for s, found in by_stream.items()},
        )

    def _maps(self, weights: Feeds) -> list[Array]:
        heads = ([tap.axes.maps(weights[tap.weights.name]) for tap in call.taps] for call in self.calls)
        return [(maps[0] if len(maps) == 1 else np.hstack(maps)).astype("f4", copy=False) for maps in heads]

    def _describe(self, seen: Feeds, direct: list[StreamTap], sample: Inputs) -> Iterator[Layer]:
        given_past = {id(tap.core) for tap in direct if tap.stream == "dynamic"}
        uniform = uniform_weights(self._trace, self._taps, self._trace.feeds(sample))
        calls: Counter[str] = Counter()
        for call, scores, even in zip(self.calls, self._maps(seen), self._maps(uniform), strict=True):
            site, (_, heads, rows, keys) = call.site, scores.shape
            calls[site.name] += 1
            name = site.name if calls[site.name] == 1 else f"{site.name} (call {calls[site.name]})"
            lookback = sample["dynamic"].shape[1] if id(site.core) in given_past else None
            axis, lags = self._anatomy.known_keys(site, keys, lookback)
            if axis == "positions" and (lags := self._shown_lags(call, sample)):
                axis = "lags"
            row_axis: Axis = "positions" if not site.usual else axis if site.role == "encoder" else "decoder"
            why = self._anatomy.why_uniform(site, axis) if np.allclose(scores, even, atol=1e-7) else None
            visible = None if even.all() else tuple((even > 0).sum(axis=3).mean(axis=(0, 1)).tolist())
            yield Layer(
                name, site.role, heads, rows, keys, row_axis, axis, lags, visible, "one-key" if keys == 1 else why
            )

    def _shown_lags(self, call: AttentionCall, sample: Inputs) -> tuple[int, ...] | None:
        lags = find_lags(self._trace, call.taps[0], sample)
        return lags if lags and all(find_lags(self._trace, tap, sample) == lags for tap in call.taps[1:]) else None


def _is_direct(tap: StreamTap, received: Array, given: Array) -> bool:
    """Whether a core gets the data's own columns and steps, at most rescaled, so that their names apply."""
    width = getattr(tap.selection, "num_inputs", None)
    if width and received.ndim == given.ndim and received.shape[-1] != width:
        raise InputError(
            f"A BaseAttentive inside the model takes {width} {tap.stream} features but is given {received.shape[-1]}, "
            "and would drop the rest in silence. Give the columns it was trained on."
        )
    if not given.size or received.shape != given.shape:
        return False
    ours, theirs = (values.reshape(-1, values.shape[-1]).astype("f8") for values in (given, received))
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    norms = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
    alike = (np.ptp(ours, axis=0) > 0) == (np.ptp(theirs, axis=0) > 0)
    return bool(np.all(alike & (np.abs((ours * theirs).sum(axis=0)) >= 0.9999 * norms)))
