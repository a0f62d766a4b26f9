"""A traced Keras model's forecasts and gradients."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np

from reportgen.backends.keras.session import in_parallel
from reportgen.backends.keras.trace import GraphTrace
from reportgen.backends.weights import stand_in_weights
from reportgen.probe.capabilities import Gradient, Layout, batch_places
from reportgen.results.common import Array, Inputs

R = TypeVar("R")


class TracedModel:
    def __init__(self, trace: GraphTrace, layout: Layout) -> None:
        self.trace, self._run, self._layout = trace, trace.graph.run, layout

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
        return partial(self.gradient, weights=stand_in_weights(self.trace.weights, seed))

    def _batches(self, work: Callable[[Inputs, slice], R], inputs: Inputs) -> list[R]:
        def on_rows(rows: slice) -> R:
            return work({stream: values[rows] for stream, values in inputs.items()}, rows)

        return list(in_parallel(on_rows, batch_places(len(inputs["dynamic"]), self.trace.batch)))
