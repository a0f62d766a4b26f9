"""What a traced Keras model can answer: forecasts, gradients and its inner tensors."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from reportgen.backends.keras.architecture import describe_layer
from reportgen.backends.keras.session import in_parallel
from reportgen.backends.keras.taps import StreamTap
from reportgen.backends.keras.trace import Trace
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Captured, Gradient, Layout, batch_places
from reportgen.results.common import Array, Inputs, Stream
from reportgen.results.model import Layer

R = TypeVar("R")


class TracedModel:
    def __init__(self, trace: Trace, windows: Windows, layout: Layout) -> None:
        self.trace, self._run, self._layout = trace, trace.graph.run, layout
        attention = trace.taps.attention
        self._scores = [tap.scores for tap in attention]
        self._uniform = {
            tap.gates.name: np.ones(tap.gates.shape, "f4") * np.array([[0], [1]], "f4") for tap in attention
        }

        sample = windows.take(np.linspace(0, len(windows) - 1, trace.batch).astype(int))
        feeds = trace.feeds(sample)
        seen, received = self._run((self._scores, [tap.received for tap in trace.taps.streams]), feeds)
        uniform = self._run(self._scores, feeds | self._uniform) if attention else []
        direct = [
            tap
            for tap, values in zip(trace.taps.streams, received, strict=True)
            if _is_direct(tap, values, sample[tap.stream])
        ]
        self._selection = [tap for tap in direct if tap.weights is not None]
        self.unlabelled_selection = sum(tap.weights is not None for tap in trace.taps.streams) > len(self._selection)
        self.layers = self._describe_layers(seen, uniform, direct, windows.lookback)

    def forecast(self, inputs: Inputs) -> Array:
        def work(batch: Inputs, rows: slice) -> Array:
            return self._run(self.trace.forecast, self.trace.feeds(batch))[: rows.stop - rows.start]

        return np.concatenate(self._batches(work, inputs))

    def gradient(self, inputs: Inputs, steps: Array, weights: dict[str, Array] | None = None) -> tuple[Array, Inputs]:
        trace = self.trace
        forecasts = np.empty(len(steps), "f4")
        gradients = {stream: np.empty(inputs[stream].shape, "f4") for stream in trace.gradients}

        def work(batch: Inputs, rows: slice) -> None:
            chosen = np.arange(rows.stop - rows.start), steps[rows]
            selector = np.zeros(trace.selector.shape, "f4")
            selector[chosen] = 1
            feeds = trace.feeds(batch) | (weights or {}) | {trace.selector.name: selector}
            forecast, found = self._run((trace.forecast, trace.gradients), feeds)
            forecasts[rows] = self._layout.explained(forecast)[chosen]
            for stream, gradient in found.items():
                gradients[stream][rows] = gradient[: rows.stop - rows.start]

        self._batches(work, inputs)
        return forecasts, gradients

    def reweighted(self, seed: int | None) -> Gradient:
        own = self.trace.weights
        weights = (
            {name: np.zeros_like(values) for name, values in own.items()} if seed is None else _scrambled(own, seed)
        )
        return partial(self.gradient, weights=weights)

    def capture(self, batch: Inputs) -> Captured:
        count, feeds = len(batch["dynamic"]), self.trace.feeds(batch)
        attention, weights = self._run((self._scores, [tap.weights for tap in self._selection]), feeds)
        uniform = self._run(self._scores, feeds | self._uniform) if any(a.masked for a in self.layers) else attention
        by_stream: dict[Stream, list[Array]] = {}
        for tap, values in zip(self._selection, weights, strict=True):
            by_stream.setdefault(tap.stream, []).append(values[:count, ..., 0])
        return Captured(
            [values[:count] for values in attention],
            [values[:count] if layer.masked else None for layer, values in zip(self.layers, uniform, strict=True)],
            {stream: np.mean(members, axis=0) for stream, members in by_stream.items()},
        )

    def _batches(self, work: Callable[[Inputs, slice], R], inputs: Inputs) -> list[R]:
        def on_rows(rows: slice) -> R:
            return work({stream: values[rows] for stream, values in inputs.items()}, rows)

        return list(in_parallel(on_rows, batch_places(len(inputs["dynamic"]), self.trace.batch)))

    def _describe_layers(
        self, seen: list[Array], uniform: list[Array], direct: list[StreamTap], lookback: int
    ) -> tuple[Layer, ...]:
        with_lags = {id(tap.core) for tap in direct if tap.stream == "dynamic"}
        calls: Counter[str] = Counter()
        layers = []
        for tap, scores, flat in zip(self.trace.taps.attention, seen, uniform, strict=True):
            site = tap.site
            calls[site.name] += 1
            name = site.name if calls[site.name] == 1 else f"{site.name} (call {calls[site.name]})"
            layers.append(describe_layer(site, name, scores, flat, lookback if id(site.core) in with_lags else None))
        return tuple(layers)


def _is_direct(tap: StreamTap, received: Array, given: Array) -> bool:
    """Whether a core gets the data's own columns and steps, at most rescaled, so that their names apply."""
    width = getattr(tap.core.spec, f"{tap.stream}_input_dim")
    if tap.weights is not None and received.shape[-1] != width:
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


def _scrambled(weights: dict[str, Array], seed: int) -> dict[str, Array]:
    """Each tensor becomes noise of the same size."""
    rng = np.random.default_rng(seed)
    return {
        name: np.sqrt(np.mean(np.square(values, dtype="f4"))) * rng.standard_normal(values.shape, "f4")
        for name, values in weights.items()
    }
