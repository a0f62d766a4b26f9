"""The one trace of a model: forecast, taps and gradient, with the weights as constants."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np

from reportgen.backends.keras.layout import arranged
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras, tf
from reportgen.backends.keras.session import Graph
from reportgen.backends.keras.structure import find_attention
from reportgen.backends.keras.taps import Taps, restored, tapped
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout, failure
from reportgen.results.common import Array, Inputs, Stream
from reportgen.results.gaps import Gap

NOT_LEARNED = ("positional_encoding", "mean", "variance", "moving_mean", "moving_variance")  # never made random
BATCH_BYTES = 2**28
EFFICIENT_BATCH, LARGEST_BATCH = 16, 128
TENSORS_PER_CELL = 30  # that a gradient keeps for each input value, measured on BaseAttentive


def choose_batch(model: Any, layers: Mapping[str, Any], windows: Windows, horizon: int) -> int:
    """The largest power of two whose gradient fits in about BATCH_BYTES."""
    width = np.median([weight.shape[-1] for weight in model.weights if len(weight.shape) > 1] or [1])
    cells = sum(values[0].size for values in windows.inputs.values())
    longest = max(windows.lookback, horizon)
    scores = sum(
        site.layer.num_heads * longest * (longest if site.role in ("encoder", "other") else horizon)
        for site in find_attention(layers)
    )
    window_bytes = 4 * (TENSORS_PER_CELL * cells * width + 6 * scores)
    fitting = BATCH_BYTES / window_bytes
    # A long LSTM spends its time stepping, whatever the batch, so small batches may take more memory.
    return int(2 ** np.floor(np.log2(np.clip(max(fitting, min(4 * fitting, EFFICIENT_BATCH)), 2, LARGEST_BATCH))))


class Trace:
    """The graph, and the tensors to feed and fetch."""

    def __init__(
        self, loaded: Loaded, layers: Mapping[str, Any], windows: Windows, layout: Layout, batch: int, *, tap: bool
    ) -> None:
        self.batch = batch
        self.gradients: dict[Stream, Any] = {}
        self.gradient_failure: Gap | None = None
        stored = {id(variable): variable.numpy() for variable in loaded.model.variables}

        def build() -> None:
            self.inputs = {
                stream: tf.compat.v1.placeholder("float32", (batch, *values.shape[1:]))
                for stream, values in windows.inputs.items()
                if values.shape[-1]
            }
            state = [(variable, tf.constant(stored[id(variable)])) for variable in loaded.model.variables]
            self.weights = {
                tensor.name: stored[id(variable)]
                for variable, tensor in state
                if tensor.dtype.is_floating and variable.name not in NOT_LEARNED
            }
            taps = tapped(layers, batch) if tap else nullcontext(Taps())
            with restored(layers), keras.StatelessScope(state, initialize_variables=False), taps as self.taps:
                self.forecast = arranged(loaded.signature.call(loaded.model, self.inputs), layout)
            self.mixed = [attention.find_mixed() for attention in self.taps.attention]
            self.selector = tf.compat.v1.placeholder("float32", (batch, layout.horizon))
            try:
                self._differentiate(layout.explained(self.forecast))
            except Exception as error:
                self.gradient_failure = failure(error)

        self.graph = Graph(build)

    def _differentiate(self, explained: Any) -> None:
        gradients = tf.gradients(explained, list(self.inputs.values()), grad_ys=self.selector)
        self.gradients = {
            stream: tf.convert_to_tensor(gradient)
            for stream, gradient in zip(self.inputs, gradients, strict=True)
            if gradient is not None
        }

    def feeds(self, inputs: Inputs) -> dict[str, Array]:
        """Those streams of one batch, filled up with repeats: fixed shapes make a smaller, faster graph."""
        given = [(tensor, inputs[stream]) for stream, tensor in self.inputs.items() if stream in inputs]
        return {t.name: values if len(values) == self.batch else np.resize(values, t.shape) for t, values in given}
