"""A traced model's attention maps and selection weights, and what their axes stand for."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reportgen.backends.keras.architecture import describe_layer, known_keys
from reportgen.backends.keras.attention import find_attention, uniform_weights
from reportgen.backends.keras.lags import find_lags
from reportgen.backends.keras.taps import StreamTap
from reportgen.backends.keras.trace import Trace
from reportgen.errors import InputError
from reportgen.probe.capabilities import Captured
from reportgen.results.common import Array, Inputs, Stream
from reportgen.results.model import Layer


class Interior:
    def __init__(self, trace: Trace, layers: Mapping[str, Any], sample: Inputs) -> None:
        """`sample` is one full batch, from across the data."""
        self._trace = trace
        self.attention, self.unreadable = find_attention(trace, layers, sample)
        self._weights = [tap.weights for tap in self.attention]
        seen, received = trace.graph.run((self._weights, [tap.received for tap in trace.streams]), trace.feeds(sample))
        direct = [
            tap
            for tap, values in zip(trace.streams, received, strict=True)
            if _is_direct(tap, values, sample[tap.stream])
        ]
        self.selection = [tap for tap in direct if tap.weights is not None]
        self.unlabelled_selection = sum(tap.weights is not None for tap in trace.streams) > len(self.selection)
        self.layers = tuple(self._describe(seen, direct, sample))

    def capture(self, batch: Inputs) -> Captured:
        count, feeds = len(batch["dynamic"]), self._trace.feeds(batch)
        attention, weights = self._trace.graph.run((self._weights, [tap.weights for tap in self.selection]), feeds)
        masked = any(layer.masked for layer in self.layers)
        uniform = self._maps(uniform_weights(self._trace, self.attention, feeds)) if masked else []
        by_stream: dict[Stream, list[Array]] = {}
        for tap, values in zip(self.selection, weights, strict=True):
            by_stream.setdefault(tap.stream, []).append(values[:count, ..., 0].astype("f4", copy=False))
        return Captured(
            [values[:count] for values in self._maps(attention)],
            [uniform[n][:count] if layer.masked else None for n, layer in enumerate(self.layers)],
            {stream: np.mean(members, axis=0) for stream, members in by_stream.items()},
        )

    def _maps(self, weights: list[Array]) -> list[Array]:
        return [tap.axes.maps(own).astype("f4", copy=False) for tap, own in zip(self.attention, weights, strict=True)]

    def _describe(self, seen: list[Array], direct: list[StreamTap], sample: Inputs) -> Iterator[Layer]:
        given_past = {id(tap.core) for tap in direct if tap.stream == "dynamic"}
        uniform = uniform_weights(self._trace, self.attention, self._trace.feeds(sample))
        calls: Counter[str] = Counter()
        for tap, scores, even in zip(self.attention, self._maps(seen), self._maps(uniform), strict=True):
            site = tap.site
            calls[site.name] += 1
            name = site.name if calls[site.name] == 1 else f"{site.name} (call {calls[site.name]})"
            lookback = sample["dynamic"].shape[1] if id(site.core) in given_past else None
            axis, lags = known_keys(site, scores.shape[-1], lookback)
            if axis == "positions" and (lags := find_lags(self._trace, tap, sample)):
                axis = "lags"
            yield describe_layer(site, name, scores, even, axis, lags)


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
